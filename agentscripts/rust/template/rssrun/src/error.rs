use crate::Error;
use std::{cell::RefCell, error::Error as StdError, fmt, iter};

/// What a request comes to.
pub type Result<T, E = Error> = std::result::Result<T, E>;

thread_local! {
    static LAST_REFUSAL: RefCell<Option<Error>> = const { RefCell::new(None) };
}

impl Error {
    /// Makes a failure of the loop's own.
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            code: code.into(),
            message: message.into(),
            ..Self::default()
        }
    }

    /// Converts any error, as in `.map_err(Error::other)?`. The message includes its sources.
    /// If one of those is an [`Error`], its code is kept; otherwise the code is `guest_error`.
    pub fn other(error: impl Into<Box<dyn StdError>>) -> Self {
        let error = error.into();
        let mut converted = Self::new("guest_error", "");
        let mut messages = Vec::new();
        for cause in iter::successors(Some(&*error), |&cause| cause.source()) {
            let text = cause.to_string();
            // Once boxed, anyhow hides the type of the error that it holds, so only the text tells.
            let own = cause.downcast_ref::<Self>().cloned().or_else(|| {
                let last = LAST_REFUSAL.with(|last| last.borrow().clone());
                last.filter(|last| last.to_string() == text)
            });
            messages.push(own.as_ref().map_or(text, |own| own.message.clone()));
            converted = own.unwrap_or(converted);
        }
        converted.message = messages.join(": ");
        converted
    }

    pub(crate) fn remembered(self) -> Self {
        LAST_REFUSAL.with(|last| last.replace(Some(self.clone())));
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}

impl StdError for Error {}

// A type that is itself an error cannot have one `From` for all errors.
macro_rules! from_other {
    ($($type:ty),* $(,)?) => {$(
        impl From<$type> for Error {
            fn from(error: $type) -> Self {
                Self::other(error)
            }
        }
    )*};
}

from_other!(
    &str,
    String,
    Box<dyn StdError>,
    fmt::Error,
    std::char::ParseCharError,
    std::env::VarError,
    std::io::Error,
    std::num::ParseFloatError,
    std::num::ParseIntError,
    std::num::TryFromIntError,
    std::str::ParseBoolError,
    std::str::Utf8Error,
    std::string::FromUtf8Error,
    std::time::SystemTimeError,
);

#[cfg(feature = "serde")]
from_other!(serde_json::Error);

impl From<Box<dyn StdError + Send + Sync>> for Error {
    fn from(error: Box<dyn StdError + Send + Sync>) -> Self {
        Self::other(error as Box<dyn StdError>)
    }
}
