package command

import "github.com/rssrun/rssrun/tool"

// scratchKey is where the journal remembers which home and temporary folders commands last had.
const scratchKey = "scratch"

// noteScratch tells the model, once, if the folders that its earlier commands wrote in are gone.
func (r *Runner) noteScratch(result *tool.Result, recall func(string) string) {
	r.mu.Lock()
	box := r.confined
	r.mu.Unlock()
	if box == nil || recall == nil {
		return
	}
	earlier := recall(scratchKey)
	if earlier == box.ScratchID() {
		return
	}
	if box.LostScratch(earlier) {
		result.Content += remark("files that earlier commands left in the temporary folder ($TMPDIR, /tmp) or in $HOME are gone, " +
			"because the run was forked or moved, or those folders were lost")
	}
	if result.Remember == nil {
		result.Remember = map[string]string{}
	}
	result.Remember[scratchKey] = box.ScratchID()
}
