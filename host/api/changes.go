package api

// Changes are what a run and its children did to their workspace. Paths are
// relative to it, and slash-separated.
type Changes struct {
	Files []ChangedFile `json:"files"`
	// Git is true if a repository's branches, index, stash, config or hooks changed.
	Git bool `json:"git,omitempty"`
	// LeftOut are files and folders that changed, but that an undo leaves: they were too large
	// to keep, or are a git folder outside the workspace of a run that has an owner.
	LeftOut []string `json:"left_out,omitempty"`
	// Draft is the folder of the run's draft, if it has one. The changes are then the draft's,
	// by whichever run, and those that are Git's or LeftOut stay there.
	Draft string `json:"draft,omitempty"`
	// Applied is true if all of a draft's changes have been applied. Otherwise Files are those that have not.
	Applied bool `json:"applied,omitempty"`
}

// A ChangedFile is a file or a link whose content or mode a run changed.
type ChangedFile struct {
	Path    string `json:"path"`
	Created bool   `json:"created,omitempty"`
	Deleted bool   `json:"deleted,omitempty"`
	// Binary and the counts of lines are set only when a patch is written.
	Binary  bool `json:"binary,omitempty"`
	Added   int  `json:"added,omitempty"`
	Removed int  `json:"removed,omitempty"`
}

// Restored says what an undo or a redo did. Paths are as in [Changes].
type Restored struct {
	// Files were written or deleted.
	Files []string `json:"files"`
	// Git is true if a repository's state was put back too.
	Git bool `json:"git,omitempty"`
	// Conflicts were left as they are, because someone else changed them too and the two changes do not merge.
	Conflicts []string `json:"conflicts,omitempty"`
	// LeftOut were left as they are, because they were not kept.
	LeftOut []string `json:"left_out,omitempty"`
	// Uncertain were taken back by an undo, although they changed while a command or another tool that names no
	// file was at work, and so may have been the user's. Git's folder or an ignored one is named whole, with a slash.
	Uncertain []string `json:"uncertain,omitempty"`
	// Spared changed at such a time too, and the undo left those changes because the user claimed them.
	Spared []string `json:"spared,omitempty"`
}

// Applied says what became of a draft's changes. Paths are as in [Changes].
type Applied struct {
	// Files were written or deleted.
	Files []string `json:"files"`
	// Conflicts have changed in the workspace too, in ways that do not merge. If there are any, nothing was applied.
	Conflicts []string `json:"conflicts,omitempty"`
	// Git is true if the draft's repository changed, as by a commit. That stays in the draft.
	Git bool `json:"git,omitempty"`
	// LeftOut changed in the draft and stay there: installed packages, large or conflicting build output, and what git would obey.
	LeftOut []string `json:"left_out,omitempty"`
}
