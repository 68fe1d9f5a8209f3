/// Returns at most `limit` characters. Text that had to be cut ends in `…`, which counts as one of them.
pub fn truncate(text: &str, limit: usize) -> String {
    if text.chars().count() <= limit {
        return text.to_string();
    }
    match limit {
        0 => String::new(),
        _ => text.chars().take(limit - 1).chain(['…']).collect(),
    }
}
