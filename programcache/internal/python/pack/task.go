package pack

import (
	"bytes"
	"encoding/json"
	"errors"
)

// Task returns the file that has the engine run a script in place of a loop.
func Task(script []byte) map[string][]byte { return map[string][]byte{"task.py": script} }

// CompileTask is the [Task] that compiles files of the engine's images. The engine
// then sends one request for each, in order, which is for [Bytecode].
func CompileTask(names []string) map[string][]byte {
	list, _ := json.Marshal(names) // strings cannot fail
	task := Task([]byte("from _rssrun_engine import precompile\nprecompile.main('/task.json')"))
	task["task.json"] = list
	return task
}

// Bytecode returns the .pyc file in a result of [CompileTask], or the compiler's complaint.
func Bytecode(result []byte) ([]byte, error) {
	if complaint, ok := bytes.CutPrefix(result, []byte("!")); ok {
		return nil, errors.New(string(complaint))
	}
	return result, nil
}
