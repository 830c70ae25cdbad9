/* A process's program and libraries, as libdw sees them, and the names of addresses in them. */
#include "jobctl/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "jobctl/process.h"

/* From the C++ ABI. NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

static pid_t open_pid; /* libdw's callbacks have no context until they have run */

/* Through the process's own root, which a container's differs from ours. A program that was
 * rebuilt while it runs is only to be had through `exe`. */
static char *path_of(const char *module) {
    char program[PATH_MAX] = "";
    char *link = memory_format("/proc/%d/exe", open_pid);
    if (readlink(link, program, sizeof program - 1) > 0 && strcmp(program, module) == 0)
        return link;
    free(link);
    return memory_format("/proc/%d/root%s", open_pid, module);
}

static int find_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                     char **file, Elf **elf) {
    char *path = path_of(name);
    struct stat status;
    bool regular = stat(path, &status) == 0 && S_ISREG(status.st_mode); /* not a GPU's device */
    int descriptor = regular ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    free(path);
    if (descriptor < 0)
        return dwfl_linux_proc_find_elf(module, data, name, base, file, elf);
    *file = memory_text(name);
    return descriptor;
}

static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *file, const char *link, GElf_Word checksum,
                              char **found) {
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum,
        (void)found;
    return -1;
}

Dwfl *modules_open(pid_t pid, enum modules_kind kind, const char **problem) {
    static const Dwfl_Callbacks CALLBACKS[] = {
        [MODULES_WITHOUT_DEBUG_FILES] = {.find_elf = find_file,
                                         .find_debuginfo = find_no_debug_file},
        [MODULES_WITH_DEBUG_FILES] = {.find_elf = find_file,
                                      .find_debuginfo = dwfl_standard_find_debuginfo},
    };
    unsetenv("DEBUGINFOD_URLS"); /* or libdw would send the job's build ids to a server */
    open_pid = pid;
    Dwfl *modules = memory_check(dwfl_begin(&CALLBACKS[kind]));
    int error = dwfl_linux_proc_report(modules, pid);
    if (dwfl_report_end(modules, NULL, NULL) == 0 && error == 0)
        return modules;
    *problem = error == EACCES || error == EPERM
                   ? "permission denied; run this as root, or as its owner"
               : error == ENOENT || error == ESRCH ? "there is no such process"
                                                   : "its mappings cannot be read";
    dwfl_end(modules);
    return NULL;
}

static void name_function(json_t *frame, Dwfl_Module *module, uint64_t address) {
    GElf_Sym symbol;
    GElf_Off offset = 0;
    const char *found = dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);
    if (!found || !*found || (symbol.st_size == 0 && GELF_ST_TYPE(symbol.st_info) != STT_FUNC))
        return;
    char *name = memory_format("%.*s", (int)strcspn(found, "@"), found);
    char *demangled = strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
    json_object_set_new(frame, "function", process_text(demangled ? demangled : name));
    free(demangled);
    free(name);
}

/* dwfl_module_getsrc needs .debug_aranges, which clang does not write. */
static void name_line(json_t *frame, Dwfl_Module *module, uint64_t address) {
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = NULL;
    while ((unit = dwfl_module_nextcu(module, unit, &bias)) &&
           dwarf_haspc(unit, address - bias) <= 0)
        continue;
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    int number = 0;
    if (file && dwarf_lineno(line, &number) == 0 && number > 0) {
        json_object_set_new(frame, "file", process_text(file));
        json_object_set_new(frame, "line", json_integer(number));
    }
}

json_t *modules_name_frame(Dwfl *modules, uint64_t address, json_t *known) {
    Dwfl_Module *module = dwfl_addrmodule(modules, address);
    Dwarf_Addr start = 0;
    const char *name =
        module ? dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL) : NULL;
    if (!name)
        return json_object();
    char *path = path_of(name), place[96];
    struct stat status = {0};
    stat(path, &status);
    free(path);
    snprintf(place, sizeof place, "%ju:%ju:%" PRIx64, (uintmax_t)status.st_dev,
             (uintmax_t)status.st_ino, address - start);
    json_t *frame = status.st_ino ? json_incref(json_object_get(known, place)) : NULL;
    if (frame)
        return frame;
    frame = json_pack("{so sI ss}", "module", process_text(name[0] == '[' ? "[vdso]" : name),
                      "offset", (json_int_t)(address - start), "place", place);
    name_function(frame, module, address);
    name_line(frame, module, address);
    json_object_set(known, place, frame);
    return frame;
}
