use crate::{wire::*, Result};

/// Returns the exact text of a file in the workspace. It fails with the code `not_text`
/// for other bytes, which [`file_read`] gives in base64.
pub fn read_file(path: &str) -> Result<String> {
    let content = file_read(&ReadFileRequest {
        path,
        ..Default::default()
    })?;
    if !content.base64.is_empty() {
        return Err(Error::new("not_text", format!("{path} is not text")));
    }
    Ok(content.text)
}

/// Returns the paths of all the files below a folder, or of those that match a glob, in order.
pub fn list_files(folder: &str, glob: Option<&str>) -> Result<Vec<String>> {
    let (mut paths, mut after) = (Vec::new(), None);
    loop {
        let page = file_list(&ListFilesRequest {
            path: Some(folder),
            glob,
            after: after.as_deref(),
            limit: None,
        })?;
        paths.extend(page.files.into_iter().map(|file| file.path));
        if page.next.is_empty() {
            return Ok(paths);
        }
        after = Some(page.next);
    }
}
