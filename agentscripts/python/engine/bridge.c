// The built-in module _rssrun, which is a loop's way to the host.
#include <Python.h>

#include "bridge.h"

static PyObject *call(PyObject *module, PyObject *argument) {
  Py_buffer request;
  if (PyObject_GetBuffer(argument, &request, PyBUF_SIMPLE) < 0) return NULL;
  size_t size = host_call(request.buf, request.len);
  PyBuffer_Release(&request);
  PyObject *reply = PyBytes_FromStringAndSize(NULL, size);
  if (reply) host_reply(PyBytes_AS_STRING(reply));
  return reply;
}

static PyMethodDef methods[] = {
    {"call", call, METH_O, "call(request: bytes) -> bytes\n\nSend one request to the host, and return its reply."},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_rssrun", .m_size = -1, .m_methods = methods};

PyObject *PyInit__rssrun(void) {
  PyObject *module = PyModule_Create(&definition);
  if (module && PyModule_AddObjectRef(module, "on_idle", Py_None) < 0) Py_CLEAR(module);
  return module;
}
