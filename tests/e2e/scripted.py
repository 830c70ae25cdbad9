"""Drives tests/plugins/scripted.c, the plugin that does what a file says."""
from harness import BUILD


def row(name, port=1, count="-", level="-", alarm="-", text="-"):
    return f"{name}|{port}|{count}|{level}|{alarm}|{text}"


class Script:
    """`flags` run the daemon with this plugin, and with the shipped ones named in `beside`."""

    def __init__(self, folder, *lines, beside=()):
        self.path = folder / "script"
        self.plugins = folder / "plugins"
        self.plugins.mkdir()
        (self.plugins / "scripted.so").symlink_to(BUILD / "tests/plugins/scripted.so")
        for name in beside:
            (self.plugins / f"{name}.so").symlink_to(BUILD / f"plugins/{name}.so")
        self.flags = [f"--plugin.directory={self.plugins}",
                      f"--collector.scripted.file={self.path}"]
        self.say(*lines)

    def say(self, *lines):
        draft = self.path.with_suffix(".new")
        draft.write_text("".join(f"{line}\n" for line in lines), errors="surrogateescape")
        draft.rename(self.path)
