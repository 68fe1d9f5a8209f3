//! The SDK for agent loops written in Rust. A loop is a binary crate whose
//! `main` calls [`start`], built for `wasm32-wasip1` or `wasm32-unknown-unknown`.

#![warn(missing_docs)]

mod bridge;
mod child;
mod error;
mod file;
mod json;
mod model;
mod run;
mod thread;
mod tool;
#[cfg(feature = "serde")]
mod typed;
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod unknown_os;
mod wait;
#[rustfmt::skip]
mod wire;

pub use bridge::{log, request};
pub use child::*;
pub use error::Result;
pub use file::*;
pub use json::Json;
pub use model::*;
pub use run::*;
pub use thread::*;
pub use tool::*;
pub use wait::*;
pub use wire::*;
