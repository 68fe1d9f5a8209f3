use crate::{Error, Json, Result};

/// Sends one request, an object with an `op`. The rest of the crate is built on it.
pub fn request(request: Json) -> Result<Json> {
    let reply = Json::raw(exchange(request.as_raw()));
    if reply.get("ok").is_true() {
        Ok(reply)
    } else {
        Err(Error::read(reply.get("error")).remembered())
    }
}

/// Adds a line to the run's log. Unlike `eprintln!`, it works on both targets.
pub fn log(line: &str) {
    #[cfg(all(target_family = "wasm", target_os = "unknown"))]
    crate::unknown_os::log(line);
    #[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
    eprintln!("{line}");
}

#[cfg(target_family = "wasm")]
fn exchange(request: &str) -> String {
    #[link(wasm_import_module = "rssrun_v1")]
    extern "C" {
        #[link_name = "call"]
        fn host_call(request: *const u8, size: usize) -> usize;
        #[link_name = "reply"]
        fn host_reply(buffer: *mut u8);
    }
    // SAFETY: the host only reads the request.
    let mut reply = vec![0; unsafe { host_call(request.as_ptr(), request.len()) }];
    // SAFETY: the host writes as many bytes as it has just announced.
    unsafe { host_reply(reply.as_mut_ptr()) };
    String::from_utf8_lossy(&reply).into_owned()
}

#[cfg(not(target_family = "wasm"))]
fn exchange(_request: &str) -> String {
    panic!("a loop runs only under rssrun: use `rssrun run` or `rssrun test`")
}
