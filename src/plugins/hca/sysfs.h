/* Files and folders in sysfs, kept open within a budget. Only making a folder allocates.
 *
 * Reading a file calls a driver and can hang. Listing a folder and reading a link cannot. */
#ifndef HCA_SYSFS_H
#define HCA_SYSFS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct folder {
    char *path;
    int descriptor; /* negative if it is not kept open */
    uint64_t stamp, listing;
    struct folder *next;
};

/* Opened at its first read. With a NULL folder, it does not exist. */
struct file {
    const struct folder *folder;
    const char *name;
    int descriptor;
    bool open;
};

/* Raises the limit on descriptors, and sets the budget from it. */
void sysfs_budget_setup(void);
/* For a descriptor that saves more than a file's does. They may use a part that files may not. */
bool sysfs_budget_take(void);
void sysfs_budget_return(void);

bool sysfs_exists(const char *folder, const char *name);
/* Returns 0 or an errno. */
int sysfs_list(const char *path, void (*visit)(const char *name, uint64_t inode, void *data),
               void *data);

/* Adds PARENT/NAME to a list, or returns NULL if it is no folder. */
struct folder *folder_new(struct folder **list, const char *parent, const char *name);
bool folder_has(const struct folder *folder, const char *name);
/* Whether any in the list gained, lost or replaced an entry. The quick check can miss that. */
bool folders_changed(const struct folder *list, bool thorough);
void folders_free(struct folder *list);

/* The trimmed text, cut to fit. Returns 0 or an errno, and then the text is empty. */
int file_read(struct file *file, char *text, size_t size);
void file_close(struct file *file);

/* The same for a file that is read too seldom to be kept open. */
int sysfs_read(char *text, size_t size, const char *path_format, ...)
    __attribute__((format(printf, 3, 4)));
/* The last part of where FOLDER/NAME links to, or an empty text. */
void sysfs_link_name(char *text, size_t size, const char *folder, const char *name);

/* Whether a device under --path.sysfs is the running kernel's device of that name. */
bool sysfs_is_live(const char *path, const char *name);
/* Whether a PCI function under --path.sysfs is the running kernel's, and not a copy. */
bool sysfs_function_is_live(const char *path, const char *address);

#endif
