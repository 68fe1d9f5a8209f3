/// Returns at most `limit` characters. Text that had to be cut ends in `…`, which counts as one of them.
pub fn truncate(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_string();
    }
    format!("{}…", &text[..limit - 1])
}
