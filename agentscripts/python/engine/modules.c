// The tables that CPython's own build would generate.
#include <Python.h>
#include <pycore_import.h>

#define MODULES(X) \
  X(_abc) X(_ast) X(_asyncio) X(_bisect) X(_blake2) X(_codecs) X(_codecs_cn) X(_codecs_hk) X(_codecs_iso2022) \
  X(_codecs_jp) X(_codecs_kr) X(_codecs_tw) X(_collections) X(_contextvars) X(_csv) X(_datetime) X(_decimal) \
  X(_elementtree) X(_functools) X(_heapq) X(_imp) X(_io) X(_json) X(_locale) X(_md5) X(_multibytecodec) X(_opcode) \
  X(_operator) X(_pickle) X(_queue) X(_random) X(_rssrun) X(_sha1) X(_sha2) X(_sha3) X(_signal) X(_sre) X(_stat) \
  X(_statistics) X(_string) X(_struct) X(_suggestions) X(_symtable) X(_sysconfig) X(_thread) X(_tokenize) \
  X(_tracemalloc) X(_typing) X(_weakref) X(array) X(atexit) X(binascii) X(cmath) X(errno) X(faulthandler) X(gc) \
  X(itertools) X(math) X(posix) X(pyexpat) X(select) X(time) X(unicodedata) X(zlib)

#define DECLARE(name) PyObject *PyInit_##name(void);
#define LIST(name) {#name, PyInit_##name},

MODULES(DECLARE)
PyObject *PyMarshal_Init(void);
PyObject *_PyWarnings_Init(void);

struct _inittab _PyImport_Inittab[] = {
    MODULES(LIST)
    {"marshal", PyMarshal_Init},
    {"_warnings", _PyWarnings_Init},
    {"builtins", NULL},
    {"sys", NULL},
    {0},
};

// The import system itself is frozen by main.c. All else is imported from files.
static const struct _frozen none[] = {{0}};
static const struct _module_alias no_aliases[] = {{0}};

const struct _frozen *_PyImport_FrozenBootstrap = none;
const struct _frozen *_PyImport_FrozenStdlib = none;
const struct _frozen *_PyImport_FrozenTest = none;
const struct _frozen *PyImport_FrozenModules = NULL;
const struct _module_alias *_PyImport_FrozenAliases = no_aliases;

// main.c gives every path, so there is none to work out.
PyStatus _PyConfig_InitPathConfig(PyConfig *config, int compute) { return PyStatus_Ok(); }
