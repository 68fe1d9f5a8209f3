use std::fmt::{self, Write};

/// JSON text, read on demand, so numbers keep their digits and depth costs no stack.
/// Asking for what is absent, or of another type, gives null, `""`, 0 or nothing.
///
/// The `serde` feature adds `Json::encode` and `Json::decode`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Json(String);

/// Makes a JSON object: `object! { "path": path, "limit": 10 }`. A field that is `None` is left out.
#[macro_export]
macro_rules! object {
    ($($name:literal: $value:expr),* $(,)?) => {
        $crate::Json::object([$(($name, $crate::Json::from($value))),*])
    };
}

/// Makes a JSON array of values of any types: `array!["a", 1, true]`.
#[macro_export]
macro_rules! array {
    ($($value:expr),* $(,)?) => {
        <$crate::Json as FromIterator<$crate::Json>>::from_iter([$($crate::Json::from($value)),*])
    };
}

impl Json {
    /// Takes text that is already JSON, unchecked. For a model's text, use [`extract`](crate::extract).
    pub fn raw(json: impl Into<String>) -> Self {
        Self(json.into())
    }

    /// Makes an object. Fields that hold `Json::default()`, as `None` does, are left out.
    pub fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Json)>) -> Self {
        let fields: Vec<String> = fields
            .into_iter()
            .filter(|(_, value)| !value.0.is_empty())
            .map(|(name, value)| format!("{}:{value}", Json::from(name)))
            .collect();
        Self(format!("{{{}}}", fields.join(",")))
    }

    /// Returns the JSON text.
    pub fn as_raw(&self) -> &str {
        match self.0.trim() {
            "" => "null",
            json => json,
        }
    }

    /// Returns the value unless it is absent or null.
    pub fn present(self) -> Option<Self> {
        (self.as_raw() != "null").then_some(self)
    }

    /// Reports whether the value is `true`.
    pub fn is_true(&self) -> bool {
        self.as_raw() == "true"
    }

    /// Returns a number.
    pub fn number(&self) -> f64 {
        self.as_raw().parse().unwrap_or_default()
    }

    /// Returns a number as a count or an index.
    pub fn count(&self) -> usize {
        self.number() as usize
    }

    pub(crate) fn positive(&self) -> Option<usize> {
        Some(self.count()).filter(|&count| count > 0)
    }

    /// Returns the text of a string.
    pub fn text(&self) -> String {
        unquote(self.as_raw())
    }

    /// Returns a field of an object.
    pub fn get(&self, name: &str) -> Json {
        let children = self.children('{');
        let field = children
            .chunks_exact(2)
            .rfind(|field| unquote(field[0]) == name);
        field.map_or_else(Json::default, |field| Json::raw(field[1]))
    }

    /// Returns the names and values of an object.
    pub fn fields(&self) -> Vec<(String, Json)> {
        let children = self.children('{');
        let fields = children.chunks_exact(2);
        fields
            .map(|field| (unquote(field[0]), Json::raw(field[1])))
            .collect()
    }

    /// Returns the elements of an array.
    pub fn items(&self) -> Vec<Json> {
        self.each(|item| item)
    }

    pub(crate) fn each<T>(&self, read: impl Fn(Json) -> T) -> Vec<T> {
        self.children('[')
            .into_iter()
            .map(Json::raw)
            .map(read)
            .collect()
    }

    /// Splits an array into its elements, or an object into names and values.
    fn children(&self, open: char) -> Vec<&str> {
        let mut children = Vec::new();
        let inside = self.as_raw().strip_prefix(open).unwrap_or_default();
        let (mut start, mut depth, mut quoted) = (0, 0, false);
        let mut bytes = inside.bytes().enumerate();
        while let Some((i, byte)) = bytes.next() {
            match byte {
                b'"' => quoted = !quoted,
                b'\\' => _ = bytes.next(),
                _ if quoted => {}
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth > 0 => depth -= 1,
                b'}' | b']' | b',' | b':' if depth == 0 => {
                    children
                        .extend(Some(inside[start..i].trim()).filter(|child| !child.is_empty()));
                    start = i + 1;
                }
                _ => {}
            }
        }
        children
    }
}

fn unquote(json: &str) -> String {
    let inside = json
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    let mut rest = inside.unwrap_or_default();
    let mut text = String::with_capacity(rest.len());
    while let Some(backslash) = rest.find('\\') {
        text.push_str(&rest[..backslash]);
        rest = &rest[backslash..];
        // A run of \u escapes is UTF-16, in which a character may take two.
        let units: Vec<u16> = std::iter::from_fn(|| take_unit(&mut rest)).collect();
        if !units.is_empty() {
            text.push_str(&String::from_utf16_lossy(&units));
            continue;
        }
        let mut after = rest[1..].chars();
        text.extend(after.next().map(|escaped| match escaped {
            'b' => '\x08',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        }));
        rest = after.as_str();
    }
    text + rest
}

fn take_unit(rest: &mut &str) -> Option<u16> {
    let unit = u16::from_str_radix(rest.strip_prefix("\\u")?.get(..4)?, 16).ok()?;
    *rest = &rest[6..];
    Some(unit)
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.as_raw())
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Self {
        let mut json = String::with_capacity(text.len() + 2);
        json.push('"');
        for character in text.chars() {
            match character {
                '"' | '\\' => json.extend(['\\', character]),
                '\n' => json.push_str("\\n"),
                '\0'..='\x1f' => _ = write!(json, "\\u{:04x}", character as u32),
                _ => json.push(character),
            }
        }
        Self(json + "\"")
    }
}

impl From<String> for Json {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<f64> for Json {
    /// JSON has no NaN or infinity, so those become null.
    fn from(number: f64) -> Self {
        Self(if number.is_finite() {
            number.to_string()
        } else {
            "null".into()
        })
    }
}

macro_rules! from_display {
    ($($type:ty),*) => {$(
        impl From<$type> for Json {
            fn from(value: $type) -> Self {
                Self(value.to_string())
            }
        }
    )*};
}
from_display!(bool, i32, i64, u32, u64, usize);

impl<T: Clone + Into<Json>> From<&T> for Json {
    fn from(value: &T) -> Self {
        value.clone().into()
    }
}

impl<T: Into<Json>> From<Option<T>> for Json {
    fn from(value: Option<T>) -> Self {
        value.map_or_else(Json::default, Into::into)
    }
}

impl<T: Clone + Into<Json>> From<&[T]> for Json {
    fn from(items: &[T]) -> Self {
        items.iter().collect()
    }
}

impl<T: Into<Json>> FromIterator<T> for Json {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let items: Vec<String> = items
            .into_iter()
            .map(|item| item.into().to_string())
            .collect();
        Self(format!("[{}]", items.join(",")))
    }
}
