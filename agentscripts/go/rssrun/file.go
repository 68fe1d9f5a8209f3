package rssrun

// ReadFile returns the exact text of a file in the workspace. It fails with the
// code not_text for other bytes, which [FileRead] gives in base64.
func ReadFile(path string) (string, error) {
	content, err := FileRead(ReadFileRequest{Path: path})
	if content.Base64 != "" {
		return "", &Error{Code: "not_text", Message: path + " is not text"}
	}
	return content.Text, err
}

// ListFiles returns the paths of all the files below a folder that match a glob,
// in order. An empty folder is the workspace, and an empty glob matches every file.
func ListFiles(folder, glob string) (paths []string, err error) {
	for request := (ListFilesRequest{Path: folder, Glob: glob}); ; {
		page, err := FileList(request)
		if err != nil {
			return nil, err
		}
		for _, file := range page.Files {
			paths = append(paths, file.Path)
		}
		if request.After = page.Next; page.Next == "" {
			return paths, nil
		}
	}
}
