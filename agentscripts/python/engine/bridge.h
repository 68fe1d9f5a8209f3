// The imports of the guest interface.
#include <stddef.h>

__attribute__((import_module("rssrun_v1"), import_name("call"))) size_t host_call(const void *request, size_t size);
__attribute__((import_module("rssrun_v1"), import_name("reply"))) void host_reply(void *into);
