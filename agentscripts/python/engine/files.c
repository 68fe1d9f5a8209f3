// The host gives a guest no files. So this defines the WASI functions that the C
// library would import for them, and answers from images that Go's pack wrote.
#define _GNU_SOURCE
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wasi/api.h>
#include <zlib.h>

#include "files.h"

#define WASI(name) int32_t __imported_wasi_snapshot_preview1_##name
#define HOST(name) __attribute__((import_module("wasi_snapshot_preview1"), import_name(#name))) int32_t host_##name

HOST(fd_read)(int fd, const __wasi_iovec_t *vectors, size_t count, size_t *read);
HOST(fd_write)(int fd, const __wasi_ciovec_t *vectors, size_t count, size_t *written);
HOST(fd_filestat_get)(int fd, __wasi_filestat_t *stat);

enum { ROOT_FD = 3, MAX_IMAGES = 3, MAX_OPEN = 1024, MAX_PATH = 4096 };

// An entry is a file or a folder. Its name and data are offsets into its image.
// A folder's data lists its children: a WASI file type, a name and a NUL for each.
typedef struct {
  uint32_t name, data, stored_size, size, type;
} Entry;

// Entries are sorted by name. Data is deflated unless stored_size equals size.
typedef struct {
  uint32_t size, count;
  Entry entries[];
} Image;

typedef struct {
  const Image *image;
  const Entry *entry;
  char *content;
  uint64_t position;
} File;

static const Entry null_device = {.type = __WASI_FILETYPE_CHARACTER_DEVICE};
static Image *images[MAX_IMAGES];
static File open_files[MAX_OPEN];

static bool read_input(void *into, size_t size) {
  size_t read = 0;
  return host_fd_read(0, &(__wasi_iovec_t){into, size}, 1, &read) == 0 && read == size;
}

void mount_images(void) {
  uint32_t size;
  for (int i = 0; i < MAX_IMAGES && read_input(&size, sizeof size); i++) {
    if (!(images[i] = malloc(size)) || !read_input(&images[i]->count, size - sizeof size)) {
      fputs("There is not enough memory for the loop's files.\n", stderr);
      exit(1);
    }
    images[i]->size = size;
  }
}

void unmount_images(void) {
  for (int i = 0; i < MAX_IMAGES && images[i]; i++) {
    explicit_bzero(images[i], images[i]->size);
    free(images[i]);
    images[i] = NULL;
  }
}

static const char *at(const Image *image, uint32_t offset) { return (const char *)image + offset; }

static bool find(const char *name, File *found) {
  if (strcmp(name, "dev/null") == 0) {
    *found = (File){.image = images[0], .entry = &null_device};
    return true;
  }
  for (int i = MAX_IMAGES - 1; i >= 0; i--) {
    for (uint32_t low = 0, high = images[i] ? images[i]->count : 0; low < high;) {
      uint32_t middle = (low + high) / 2;
      const Entry *entry = &images[i]->entries[middle];
      int order = strcmp(name, at(images[i], entry->name));
      if (order == 0) {
        *found = (File){.image = images[i], .entry = entry};
        return true;
      }
      if (order < 0) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
  }
  return false;
}

// resolve finds a path from the root, which may hold "." and "..".
static int32_t resolve(int fd, const char *path, size_t length, File *found) {
  char name[MAX_PATH];
  size_t used = 0;
  if (fd != ROOT_FD) return __WASI_ERRNO_NOTSUP;
  if (length >= MAX_PATH - 1) return __WASI_ERRNO_NAMETOOLONG;
  for (size_t start = 0, end; start < length; start = end + 1) {
    for (end = start; end < length && path[end] != '/';) end++;
    size_t size = end - start;
    if (size == 2 && memcmp(path + start, "..", 2) == 0) {
      while (used > 0 && name[--used] != '/') continue;
    } else if (size > 1 || (size == 1 && path[start] != '.')) {
      if (used > 0) name[used++] = '/';
      memcpy(name + used, path + start, size);
      used += size;
    }
  }
  name[used] = '\0';
  return find(name, found) ? 0 : __WASI_ERRNO_NOENT;
}

static File *file_at(int fd) { return fd > ROOT_FD && fd < MAX_OPEN && open_files[fd].entry ? &open_files[fd] : NULL; }

static bool is_folder(const File *file) { return file->entry->type == __WASI_FILETYPE_DIRECTORY; }

static bool load(File *file) {
  const Entry *entry = file->entry;
  const char *data = at(file->image, entry->data);
  if (!(file->content = malloc(entry->size + 1))) return false;
  if (entry->stored_size == entry->size) return memcpy(file->content, data, entry->size);
  z_stream stream = {.next_in = (Bytef *)data, .avail_in = entry->stored_size, .next_out = (Bytef *)file->content, .avail_out = entry->size};
  bool whole = inflateInit2(&stream, -MAX_WBITS) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
  inflateEnd(&stream);
  if (!whole) free(file->content);
  return whole;
}

static void describe(const File *file, __wasi_filestat_t *stat) {
  *stat = (__wasi_filestat_t){.ino = (uintptr_t)file->entry, .filetype = file->entry->type, .nlink = 1, .size = file->entry->size};
}

WASI(fd_prestat_get)(int fd, __wasi_prestat_t *stat) {
  if (fd != ROOT_FD) return __WASI_ERRNO_BADF;
  *stat = (__wasi_prestat_t){.tag = __WASI_PREOPENTYPE_DIR, .u.dir.pr_name_len = 1};
  return 0;
}

WASI(fd_prestat_dir_name)(int fd, char *name, size_t length) {
  *name = '/';
  return 0;
}

WASI(path_open)(int root, int lookup, const char *path, size_t length, int flags, uint64_t rights, uint64_t inherited, int fd_flags, int *opened) {
  File file;
  int32_t error = resolve(root, path, length, &file);
  bool writes = flags & (__WASI_OFLAGS_CREAT | __WASI_OFLAGS_TRUNC) || rights & __WASI_RIGHTS_FD_WRITE;
  if (writes && (error || file.entry != &null_device)) return __WASI_ERRNO_ROFS;
  if (error) return error;
  if (flags & __WASI_OFLAGS_DIRECTORY && !is_folder(&file)) return __WASI_ERRNO_NOTDIR;
  int fd = ROOT_FD + 1;
  while (file_at(fd)) fd++;
  if (fd == MAX_OPEN) return __WASI_ERRNO_MFILE;
  if (!load(&file)) return __WASI_ERRNO_NOMEM;
  open_files[*opened = fd] = file;
  return 0;
}

// zig's own close goes straight to the host.
int close(int fd) {
  File *file = file_at(fd);
  if (file) {
    explicit_bzero(file->content, file->entry->size);
    free(file->content);
    *file = (File){0};
  } else if (fd < 0 || fd >= ROOT_FD) {
    errno = EBADF;
    return -1;
  }
  return 0;
}

WASI(fd_close)(int fd) { return close(fd) ? errno : 0; }

WASI(path_filestat_get)(int root, int lookup, const char *path, size_t length, __wasi_filestat_t *stat) {
  File file;
  int32_t error = resolve(root, path, length, &file);
  if (!error) describe(&file, stat);
  return error;
}

WASI(path_readlink)(int root, const char *path, size_t length, char *target, size_t size, size_t *used) {
  File file;
  return resolve(root, path, length, &file) ?: __WASI_ERRNO_INVAL;
}

WASI(fd_filestat_get)(int fd, __wasi_filestat_t *stat) {
  File *file = file_at(fd);
  if (!file) return host_fd_filestat_get(fd, stat);
  describe(file, stat);
  return 0;
}

WASI(fd_fdstat_get)(int fd, __wasi_fdstat_t *stat) {
  File *file = file_at(fd);
  if (!file && (fd < 0 || fd > ROOT_FD)) return __WASI_ERRNO_BADF;
  // With the right to seek, the streams are no terminals, so libraries write no colours to the log.
  // The C library masks the rights that it asks for by those that the root passes on.
  *stat = (__wasi_fdstat_t){
      .fs_filetype = file ? file->entry->type : fd == ROOT_FD ? __WASI_FILETYPE_DIRECTORY : __WASI_FILETYPE_CHARACTER_DEVICE,
      .fs_rights_base = ~0ull,
      .fs_rights_inheriting = ~0ull,
  };
  return 0;
}

WASI(fd_read)(int fd, const __wasi_iovec_t *vectors, size_t count, size_t *read) {
  File *file = file_at(fd);
  if (!file) return host_fd_read(fd, vectors, count, read);
  if (is_folder(file)) return __WASI_ERRNO_ISDIR;
  *read = 0;
  for (size_t i = 0; i < count && file->position < file->entry->size; i++) {
    size_t size = file->entry->size - file->position;
    if (size > vectors[i].buf_len) size = vectors[i].buf_len;
    memcpy(vectors[i].buf, file->content + file->position, size);
    file->position += size;
    *read += size;
  }
  return 0;
}

WASI(fd_write)(int fd, const __wasi_ciovec_t *vectors, size_t count, size_t *written) {
  File *file = file_at(fd);
  if (!file || file->entry != &null_device) return host_fd_write(fd, vectors, count, written);
  for (*written = 0; count > 0; count--) *written += vectors[count - 1].buf_len;
  return 0;
}

WASI(fd_seek)(int fd, int64_t offset, int whence, uint64_t *position) {
  File *file = file_at(fd);
  if (!file) return fd < ROOT_FD ? __WASI_ERRNO_SPIPE : __WASI_ERRNO_BADF;
  offset += whence == __WASI_WHENCE_CUR ? file->position : whence == __WASI_WHENCE_END ? file->entry->size : 0;
  if (offset < 0) return __WASI_ERRNO_INVAL;
  *position = file->position = offset;
  return 0;
}

WASI(fd_tell)(int fd, uint64_t *position) { return __imported_wasi_snapshot_preview1_fd_seek(fd, 0, __WASI_WHENCE_CUR, position); }

static void append(char *buffer, size_t size, size_t *used, const void *data, size_t length) {
  if (length > size - *used) length = size - *used;
  memcpy(buffer + *used, data, length);
  *used += length;
}

// A cookie is an offset into the folder's list.
WASI(fd_readdir)(int fd, char *buffer, size_t size, uint64_t cookie, size_t *used) {
  File *file = file_at(fd);
  if (!file || !is_folder(file)) return __WASI_ERRNO_BADF;
  for (*used = 0; cookie < file->entry->size && *used < size;) {
    const char *child = file->content + cookie, *name = child + 1;
    cookie += strlen(name) + 2;
    __wasi_dirent_t header = {.d_next = cookie, .d_ino = cookie, .d_namlen = strlen(name), .d_type = *child};
    append(buffer, size, used, &header, sizeof header);
    append(buffer, size, used, name, header.d_namlen);
  }
  return 0;
}

WASI(path_create_directory)(int, int, int) { return __WASI_ERRNO_ROFS; }
WASI(path_remove_directory)(int, int, int) { return __WASI_ERRNO_ROFS; }
WASI(path_unlink_file)(int, int, int) { return __WASI_ERRNO_ROFS; }
WASI(path_symlink)(int, int, int, int, int) { return __WASI_ERRNO_ROFS; }
WASI(path_rename)(int, int, int, int, int, int) { return __WASI_ERRNO_ROFS; }
WASI(path_link)(int, int, int, int, int, int, int) { return __WASI_ERRNO_ROFS; }
WASI(path_filestat_set_times)(int, int, int, int, int64_t, int64_t, int) { return __WASI_ERRNO_ROFS; }
