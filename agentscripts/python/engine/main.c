// The engine's entry. The generator runs it too, and keeps the memory that it
// leaves, so a loop finds the interpreter started. The files say what to do:
//
//   /freeze.py  compile this, with no import system yet, and send the code to the host
//   /task.py    run this, for the generator or for a build
//   neither     run the loop
#include <Python.h>
#include <malloc.h>
#include <marshal.h>
#include <pycore_import.h>
#include <pycore_traceback.h>
#include <sys/stat.h>

#include "bridge.h"
#include "files.h"

#define LIBRARY "/lib/python3.13"

// How deep calls may nest in C. This ends in a RecursionError before the host's stack is used up.
enum { C_RECURSION_LIMIT = 3200 };

void __wasm_call_ctors(void);

static void check(PyStatus status) {
  if (PyStatus_Exception(status)) Py_ExitStatusException(status);
}

static void *checked(void *result) {
  if (!result) {
    PyErr_Print();
    exit(1);
  }
  return result;
}

// This stands for pthread_cond_wait, which would trap. With no other thread, such a wait cannot end.
int wait_for_ever(pthread_cond_t *condition, pthread_mutex_t *mutex) {
  _Py_DumpTraceback(STDERR_FILENO, PyGILState_GetThisThreadState());
  fputs("deadlock: this waits for another thread, and a loop has none. Use asyncio instead.\n", stderr);
  _Exit(1);
}

// read_file returns a file's content and a NUL, or NULL if there is no such file.
static char *read_file(const char *path, int *size) {
  struct stat info;
  if (stat(path, &info) != 0) return NULL;
  FILE *file = checked(fopen(path, "rb"));
  char *content = checked(calloc(info.st_size + 1, 1));
  *size = fread(content, 1, info.st_size, file);
  fclose(file);
  return content;
}

static PyConfig configure(void) {
  PyPreConfig early;
  PyPreConfig_InitIsolatedConfig(&early);
  early.utf8_mode = 1;
  check(Py_PreInitialize(&early));

  PyConfig config;
  PyConfig_InitIsolatedConfig(&config);
  config.site_import = config.write_bytecode = config.buffered_stdio = 0;
  config.use_hash_seed = 1; // the snapshot holds hashes, so no run can have a seed of its own
  config.module_search_paths_set = 1;
  check(PyWideStringList_Append(&config.module_search_paths, L"" LIBRARY));
  check(PyWideStringList_Append(&config.module_search_paths, L"/sdk"));
  check(PyConfig_SetString(&config, &config.stdlib_dir, L"" LIBRARY));
  check(PyConfig_SetString(&config, &config.platlibdir, L"lib"));
  check(PyConfig_SetString(&config, &config.stdio_errors, L"backslashreplace"));
  check(PyConfig_SetString(&config, &config.program_name, L"python"));
  check(PyConfig_SetString(&config, &config.executable, L""));
  check(PyConfig_SetString(&config, &config.base_executable, L""));
  wchar_t **prefixes[] = {&config.prefix, &config.base_prefix, &config.exec_prefix, &config.base_exec_prefix};
  for (size_t i = 0; i < Py_ARRAY_LENGTH(prefixes); i++) check(PyConfig_SetString(&config, prefixes[i], L"/"));
  return config;
}

static void freeze(const char *source, const char *name) {
  PyConfig config = configure();
  config._install_importlib = config._init_main = 0;
  check(Py_InitializeFromConfig(&config));
  PyObject *code = checked(Py_CompileString(source, name, Py_file_input));
  PyObject *bytes = checked(PyMarshal_WriteObjectToString(code, Py_MARSHAL_VERSION));
  host_call(PyBytes_AS_STRING(bytes), PyBytes_GET_SIZE(bytes));
}

static void initialize(void) {
  static struct _frozen frozen[] = {{"_frozen_importlib"}, {"_frozen_importlib_external"}, {0}};
  frozen[0].code = checked(read_file("/frozen/_bootstrap", &frozen[0].size));
  frozen[1].code = checked(read_file("/frozen/_bootstrap_external", &frozen[1].size));
  _PyImport_FrozenBootstrap = frozen;

  PyConfig config = configure();
  check(Py_InitializeFromConfig(&config));
  PyConfig_Clear(&config);
  PyThreadState_Get()->c_recursion_remaining = C_RECURSION_LIMIT;
}

static void wipe_and_free(void *context, void *block) {
  if (block) explicit_bzero(block, malloc_usable_size(block));
  free(block);
}

// run_task leaves little garbage behind, since a snapshot may follow.
static void run_task(const char *source) {
  PyMemAllocatorEx plain;
  PyMem_GetAllocator(PYMEM_DOMAIN_RAW, &plain);
  PyMemAllocatorEx wiping = plain;
  wiping.free = wipe_and_free;
  PyMem_SetAllocator(PYMEM_DOMAIN_RAW, &wiping);
  PyObject *globals = checked(PyDict_New());
  Py_DECREF(checked(PyRun_String(source, Py_file_input, globals, globals)));
  Py_DECREF(globals);
  PyMem_SetAllocator(PYMEM_DOMAIN_RAW, &plain);
  unmount_images();
}

__attribute__((export_name("_start"))) void start(void) {
  if (!Py_IsInitialized()) __wasm_call_ctors();
  mount_images();
  int size;
  char *source = read_file("/freeze.py", &size);
  if (source) return freeze(source, checked(read_file("/freeze.name", &size)));
  if (!Py_IsInitialized()) initialize();
  if ((source = read_file("/task.py", &size))) return run_task(source);

  // The interpreter is not taken apart afterwards, which would only cost time.
  PyObject *runner = checked(PyImport_ImportModule("_rssrun_engine.run"));
  _Exit(PyLong_AsLong(checked(PyObject_CallMethod(runner, "main", NULL))));
}
