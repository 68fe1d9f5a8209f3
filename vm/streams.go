package vm

import "bytes"

// maxUnread bounds the replies that pile up for a guest that only writes.
const maxUnread = 16 << 20

// streams is the transport for a plain WASI program: a request is a line of its
// standard output, and the reply is the next line of its standard input.
type streams struct {
	line    []byte // a request that has not ended yet
	replies bytes.Buffer
}

// writeRequests takes output of the guest, and answers each line that it completes.
func (r *run) writeRequests(output []byte) int {
	for piece := range bytes.Lines(output) {
		r.check()
		r.stopIf(r.checkRequestSize(len(r.streams.line) + len(piece) - len("\r\n")))
		r.streams.line = append(r.streams.line, piece...)
		if piece[len(piece)-1] == '\n' {
			r.stopIf(r.endLine())
		}
	}
	return len(output)
}

// endLine sends the line written so far, unless it is blank, and queues the reply.
func (r *run) endLine() error {
	s := r.streams
	request := bytes.TrimSpace(bytes.TrimPrefix(s.line, []byte("\ufeff")))
	s.line = s.line[:0]
	if len(request) == 0 {
		return nil
	}
	if s.replies.Len() > maxUnread {
		return r.fault(FaultBridge, "the guest left more than %s of replies unread on its standard input", size(maxUnread))
	}
	reply, err := r.request(request)
	if err != nil {
		return err
	}
	// In JSON a newline can only be white space.
	for piece := range bytes.SplitSeq(reply.Bytes(), []byte("\n")) {
		s.replies.Write(piece)
	}
	return s.replies.WriteByte('\n')
}
