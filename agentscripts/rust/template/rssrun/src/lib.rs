//! The SDK for agent loops written in Rust. A loop is a binary crate whose
//! `main` calls [`start`], built for `wasm32-wasip1` or `wasm32-unknown-unknown`.

#![warn(missing_docs)]

mod bridge;
mod child;
mod json;
mod model;
mod run;
mod thread;
mod tool;
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod unknown_os;

pub use bridge::{log, request, Error, Result};
pub use child::{spawn, wait, wait_all, Child, Outcome};
pub use json::Json;
pub use model::{Answer, Options, StopReason, ToolChoice, Usage};
pub use run::{
    emit, extract, fail, finish, instructions_at, instructions_for, poll_input, put_artifact,
    read_artifact, start, validate, wait_for_input, Environment, Instructions, Limits, Page, Run,
    Skill,
};
pub use thread::{Draft, Message, Role, Size, Thread};
pub use tool::{call_tool, Call, Tool, ToolResult};
