package rssrun

import "slices"

// Ask sends the thread to the model and appends the answer.
func (t Thread) Ask(options Options) (Answer, error) { return new(Asker).Ask(t, options) }

// AskAll is [Thread.Ask] for many threads, of which at most concurrency are under
// way at once; 0 is the host's default. A call that fails has its error in its
// result. For calls with different options, use [ProviderBatch].
func AskAll(threads []Thread, options Options, concurrency int) ([]BatchResult, error) {
	if len(threads) == 0 {
		return nil, nil
	}
	calls := convert(threads, func(t Thread) any {
		return Value(append(options.encode(request("{").with("thread", string(t))), '}'))
	})
	reply, err := begin("provider.batch").with("calls", calls).with("concurrency", concurrency).send()
	return decodeBatchReply(reply).Results, err
}

// An Asker saves encoding the same system prompt and tools on every turn. The zero value is ready.
type Asker struct {
	system                       string
	define                       []Tool
	encodedSystem, encodedDefine Value
	buffer                       request
}

// Ask is [Thread.Ask].
func (a *Asker) Ask(t Thread, options Options) (Answer, error) {
	if options.System != a.system {
		a.system, a.encodedSystem = options.System, JSON(options.System)
	}
	if !slices.Equal(options.Define, a.define) {
		a.define, a.encodedDefine = slices.Clone(options.Define), JSON(encodeObjects(options.Define))
	}
	options.System, options.Define = "", nil
	a.buffer = options.encode(a.buffer.restart("provider.call").with("thread", string(t)))
	if a.system != "" {
		a.buffer = a.buffer.with("system", a.encodedSystem)
	}
	if len(a.define) > 0 {
		a.buffer = a.buffer.with("define", a.encodedDefine)
	}
	reply, err := a.buffer.send()
	return decodeAnswer(reply), err
}
