package rssrun

// InstructionsAt returns the rules of the folders above a path, outermost first, but for the files in skip.
func InstructionsAt(path string, skip ...string) ([]Instructions, error) {
	reply, err := InstructionsFind(InstructionsRequest{Path: path, Skip: skip})
	return reply.Instructions, err
}

// InstructionsFor is [InstructionsAt] for the path or cwd of an unanswered call.
func InstructionsFor(call Call, skip ...string) ([]Instructions, error) {
	reply, err := InstructionsFind(InstructionsRequest{Call: call.ID, Skip: skip})
	return reply.Instructions, err
}
