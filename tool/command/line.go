package command

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/plainjson"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/schema"
	"github.com/rssrun/rssrun/tool"
)

// shellSyntax holds the characters that make a line of what would be a program's name.
const shellSyntax = " \t\n|&;<>$*=~"

// Shell names the program that reads terminal's command: bash, or sh if there is no bash on PATH.
func (r *Runner) Shell() string {
	if r.isProgram("bash", r.options.Root.Dir()) {
		return "bash"
	}
	return "sh"
}

func (r *Runner) isProgram(name, dir string) bool {
	_, err := findProgram(name, dir, filepath.SplitList(r.env().get("PATH")))
	return err == nil
}

// repairTerminal takes a list in command for argv, and a line in argv for its only item.
func repairTerminal(arguments json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(arguments, &fields) != nil {
		return arguments
	}
	var line string
	if json.Unmarshal(fields["argv"], &line) == nil && (!strings.HasPrefix(line, "[") || strings.HasPrefix(line, "[ -")) {
		fields["argv"], _ = plainjson.Marshal([]string{line})
	}
	if list := fields["command"]; strings.HasPrefix(string(list), "[") && (fields["argv"] == nil || slices.Equal(fields["argv"], list)) {
		fields["argv"] = list
		delete(fields, "command")
	}
	repaired, _ := plainjson.Marshal(fields) // it came from JSON
	return repaired
}

// chooseForm leaves exactly one of Command and Argv set. The command is to run in dir.
func (r *Runner) chooseForm(args *terminalArguments, dir string) error {
	hasLine, hasArgv := strings.TrimSpace(args.Command) != "", len(args.Argv) > 0
	switch {
	case !hasLine && !hasArgv:
		return tool.Errorf(tool.InvalidArguments, `give command, as in "ls -l", or argv, as in ["ls", "-l"]`)
	case !hasArgv:
		if argv := listIn(args.Command); argv != nil {
			args.Command, args.Argv = "", argv
		}
	case !hasLine, schema.IsPlaceholder(args.Command), args.Command == quote(args.Argv), isShellFor(args.Argv, args.Command):
		args.Command = ""
	case len(args.Argv) == 1 && schema.IsPlaceholder(args.Argv[0]), args.Command == strings.Join(args.Argv, " "):
		args.Argv = nil
	default:
		return tool.Errorf(tool.InvalidArguments, "command and argv differ, so nothing was run; give only one of them")
	}
	if len(args.Argv) == 1 && r.isLine(args.Argv[0], dir) {
		args.Command, args.Argv = args.Argv[0], nil
	}
	return nil
}

func isShellFor(argv []string, line string) bool {
	return len(argv) == 3 && (argv[0] == "sh" || argv[0] == "bash") && (argv[1] == "-c" || argv[1] == "-lc") && argv[2] == line
}

// listIn returns the argv that a line spells as JSON, or nil. To a shell, [ "a" ] is a test.
func listIn(line string) (argv []string) {
	if json.Unmarshal([]byte(line), &argv) != nil || len(argv) == 0 || len(argv) == 1 && strings.HasPrefix(line, "[ ") {
		return nil
	}
	return argv
}

// isLine tells a whole line from a program with a space in its name.
func (r *Runner) isLine(item, dir string) bool {
	unseen := r.options.Sandbox != nil && strings.HasPrefix(item, "/tmp/") // the sandbox has a /tmp of its own
	return strings.ContainsAny(strings.TrimSpace(item), shellSyntax) && !unseen && !realpath.Exists(realpath.From(dir, item)) && !r.isProgram(item, dir)
}

// summary shows the command to a person, who may approve it by that. A line
// is shown as it was written, unless that would hide some of it.
func (a terminalArguments) summary() string {
	if a.Command == "" || strings.ContainsFunc(a.Command, func(r rune) bool { return isHidden(r) && r != '\n' && r != '\t' }) {
		return quote(a.Argv)
	}
	return a.Command
}
