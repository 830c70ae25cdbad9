"""The few kinds of panel and variable that the dashboards are made of, as Grafana's JSON."""
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

SOURCE = {"type": "prometheus", "uid": "${datasource}"}
GRID_WIDTH = 24
TAG = "hca-exporter"
# What the schema requires of a link.
LINK = {"type": "link", "tags": [], "keepTime": False, "includeVars": False, "asDropdown": False,
        "targetBlank": False, "icon": "dashboard", "tooltip": ""}


def steps(base: str, *above: tuple[float, str]) -> Json:
    return {"thresholds": {"mode": "absolute", "steps": [
        {"value": value, "color": color} for value, color in [(None, base), *above]]}}


def words(*meanings: tuple[int, str, str]) -> Json:
    """Shows numbers as coloured words."""
    return {"custom.cellOptions": {"type": "color-text"}, "custom.align": "left", "mappings": [
        {"type": "value", "options": {str(number): {"text": text, "color": color}
                                      for number, text, color in meanings}}]}


def link(dashboard: str, title: str, **variables: str) -> Json:
    """Opens a dashboard, with each variable set from a field of the table's row."""
    chosen = "".join(f"&var-{name}=${{__data.fields.{field}:percentencode}}"
                     for name, field in variables.items())
    return {"links": [{**LINK, "title": title, "url": f"/d/hca-{dashboard}?${{__url_time_range}}"
                       f"&${{datasource:queryparam}}&${{job:queryparam}}{chosen}"}]}


def override(matcher: str, options: str, settings: Json) -> Json:
    return {"matcher": {"id": matcher, "options": options},
            "properties": [{"id": name, "value": value} for name, value in settings.items()]}


def panel(kind: str, title: str, about: str, size: tuple[int, int], targets: Sequence[Json],
          options: Json, defaults: Json, overrides: Sequence[Json] = ()) -> Json:
    return {"type": kind, "title": title, "description": about, "datasource": SOURCE,
            "gridPos": {"w": size[0], "h": size[1]},
            "targets": [{"refId": chr(ord("A") + index), "datasource": SOURCE, **target}
                        for index, target in enumerate(targets)],
            "options": options, "fieldConfig": {"defaults": defaults, "overrides": list(overrides)}}


def stat(title: str, about: str, query: str, alarm: str = "", unit: str = "locale") -> Json:
    """One number, which takes the colour `alarm` from 1 up."""
    colors = steps("green", (1, alarm)) if alarm else steps("text")
    return panel("stat", title, about, (4, 3), [{"expr": query, "instant": True}],
                 {"reduceOptions": {"calcs": ["lastNotNull"]}, "colorMode": "value",
                  "graphMode": "none", "textMode": "value"},
                 {"unit": unit, "noValue": "unknown", "color": {"mode": "thresholds"}, **colors,
                  "mappings": [{"type": "special", "options": {
                      "match": "null", "result": {"text": "unknown", "color": "purple"}}}]})


def graph(title: str, about: str, unit: str, queries: Mapping[str, str], width: int = 12,
          empty: str = "No data", stacked: bool = False,
          styles: Mapping[str, Json] | None = None, axis: Json | None = None) -> Json:
    """`queries` go by their legends, and `styles` by a regular expression on those. An
    `axis` is a scale of its own, which need not start at zero."""
    scale = {"scaleDistribution": axis} if axis else {}
    custom = {**scale,
              "fillOpacity": 60 if stacked else 0, "showPoints": "never", "spanNulls": False,
              "stacking": {"mode": "normal" if stacked else "none"}}
    return panel("timeseries", title, about, (width, 8),
                 [{"expr": query, "legendFormat": legend} for legend, query in queries.items()],
                 {"legend": {"showLegend": True, "displayMode": "list", "placement": "bottom",
                             "calcs": []}, "tooltip": {"mode": "multi", "sort": "desc"}},
                 {"unit": unit, **({} if axis else {"min": 0}), "noValue": empty, "custom": custom,
                  "color": {"mode": "palette-classic"}},
                 [override("byRegexp", f"/{name}/", style)
                  for name, style in (styles or {}).items()])


def stroke(color: str, dash: Sequence[int] = ()) -> Json:
    dashes = {"custom.lineStyle": {"fill": "dash", "dash": list(dash)}} if dash else {}
    return {"color": {"mode": "fixed", "fixedColor": color}, **dashes}


@dataclass
class Column:
    """A label, or the value of a query if `source` is not a bare name. Untitled, it is hidden."""
    title: str
    source: str
    settings: Json | None = None


def table(title: str, about: str, columns: Sequence[Column], sort: str = "", width: int = 24,
          height: int = 8, empty: str = "None") -> Json:
    """Rows of several queries are merged by their labels. `sort` is a title: the highest first."""
    queries = [column.source for column in columns if not column.source.isidentifier()]
    values = {query: f"Value #{chr(ord('A') + index)}" if len(queries) > 1 else "Value"
              for index, query in enumerate(queries)}
    fields = {values.get(column.source, column.source): column
              for column in columns if column.title}
    made = panel(
        "table", title, about, (width, height),
        [{"expr": query, "instant": True, "format": "table"} for query in queries],
        {"showHeader": True, "cellHeight": "sm",
         "sortBy": [{"displayName": sort, "desc": True}] if sort else []},
        {"noValue": empty, "custom": {"minWidth": 60}, **steps("text")},
        # A missing cell would otherwise show the text that is meant for an empty table.
        [override("byName", column.title, {"noValue": "-", **(column.settings or {})})
         for column in fields.values()])
    return {**made, "transformations": [
        {"id": "merge", "options": {}},
        {"id": "filterFieldsByName", "options": {"include": {"names": list(fields)}}},
        {"id": "organize", "options": {
            "indexByName": {name: index for index, name in enumerate(fields)},
            "renameByName": {name: column.title for name, column in fields.items()}}}]}


def row(title: str) -> Json:
    return {"type": "row", "title": title, "collapsed": False, "panels": [],
            "gridPos": {"w": GRID_WIDTH, "h": 1}}


def variable(name: str, title: str, series: str, several: bool = True) -> Json:
    """A label's values. "All" is a pattern, not a list of 2,000 names."""
    choice = {"allValue": ".*", "current": {"text": "All", "value": "$__all"}} if several else {}
    return {"type": "query", "name": name, "label": title, "datasource": SOURCE, "refresh": 2,
            "query": f"label_values({series}, {name})", "sort": 7, "multi": several,
            "includeAll": several, **choice}


def events(name: str, color: str, query: str, title: str, text: str = "",
           dated: bool = False) -> Json:
    """Marks every graph for as long as the query gives a series, or if `dated` at its value."""
    return {"name": name, "datasource": SOURCE, "enable": True, "iconColor": color, "step": "60s",
            "expr": f"1000 * {query}" if dated else query, "useValueForTime": dated,
            "titleFormat": title, "textFormat": text}


def lay_out(panels: Sequence[Json]) -> list[Json]:
    """From left to right, then down."""
    placed, x, y, tallest = [], 0, 0, 0
    for number, each in enumerate(panels, start=1):
        size = each["gridPos"]
        if x + size["w"] > GRID_WIDTH:
            x, y, tallest = 0, y + tallest, 0
        placed.append({"id": number, **each, "gridPos": {**size, "x": x, "y": y}})
        x, tallest = x + size["w"], max(tallest, size["h"])
    return placed


def dashboard(name: str, title: str, about: str, variables: Sequence[Json],
              marks: Sequence[Json], panels: Sequence[Json]) -> Json:
    source = {"type": "datasource", "name": "datasource", "label": "Data source",
              "query": "prometheus"}
    job = variable("job", "Scrape job", "hca_exporter_build_info", several=False)
    others = {**LINK, "type": "dashboards", "title": TAG, "tags": [TAG], "keepTime": True}
    return {"uid": f"hca-{name}", "title": title, "description": about, "tags": [TAG],
            "schemaVersion": 39, "editable": True, "graphTooltip": 1, "refresh": "1m",
            "time": {"from": "now-1h", "to": "now"}, "links": [others],
            "annotations": {"list": list(marks)},
            "templating": {"list": [source, job, *variables]}, "panels": lay_out(panels)}
