package agent

import (
	"strings"

	"github.com/rssrun/rssrun/agentscripts/go/rssrun"
)

// DescribeWorkspace is the part of a system prompt that gives the place, its state, its rules and its skills.
func DescribeWorkspace(run *rssrun.Run) string {
	text := "\nThe workspace is " + run.Workspace + ", on " + run.Platform + ".\n" + describeEnvironment(run.Environment)
	if run.Workspace == "" {
		text = "\nThis run has no workspace, and so no file or command tools. It started on " + run.Environment.Date + ".\n"
	}
	text += section("Instructions to follow", run.Instructions)
	if len(run.Skills) == 0 {
		return text
	}
	skills := "When one fits the task, read its file first and follow it."
	for _, skill := range run.Skills {
		skills += "\n- " + skill.Name + " (" + skill.Path + "): " + skill.Description
	}
	return text + section("Skills", skills)
}

func describeEnvironment(e rssrun.Environment) string {
	if e.Date == "" {
		return "" // an older host
	}
	mode := e.Mode
	switch mode {
	case "read-only":
		mode += " (nothing can be changed)"
	case "ask":
		mode += " (the user approves changes and commands)"
	}
	return "At the start of this run:\n- Date: " + e.Date + "\n- Mode: " + mode + "\n- Git: " + describeGit(e) + "\n- Commands: " + describeCommands(e) + "\n"
}

func describeGit(e rssrun.Environment) string {
	var facts []string
	if e.GitBranch != "" {
		facts = append(facts, `branch "`+e.GitBranch+`"`)
	}
	if e.GitCommit != "" {
		facts = append(facts, "HEAD detached at "+e.GitCommit)
	}
	if e.GitOperation != "" {
		facts = append(facts, e.GitOperation+" in progress")
	}
	switch e.GitStatus {
	case "none":
		return "not a repository"
	case "clean":
		facts = append(facts, "clean")
	case "changed":
		facts = append(facts, "uncommitted changes")
	default:
		facts = append(facts, "status not known")
	}
	return strings.Join(facts, ", ")
}

func describeCommands(e rssrun.Environment) string {
	switch e.Sandbox {
	case "":
		return "none in this run"
	case "unavailable":
		return "refused, as this machine has no sandbox; the user can turn the sandbox off"
	case "off":
		return e.Shell + "; the sandbox is off, so they have the user's own files and network"
	}
	network := "no network, not even loopback"
	switch e.Network {
	case "host":
		network = "the host's network"
	case "loopback":
		network = "no network (only a private loopback)"
	}
	writes := "no lasting writes outside the workspace"
	if e.Mode == "read-only" {
		writes = "a read-only workspace: git diff and the like work, and only $TMPDIR and $HOME can be written"
	}
	if len(e.AllowedHosts) > 0 {
		network = "HTTP and HTTPS only to " + describeHosts(e.AllowedHosts) + " (through the proxy that their environment names)"
	}
	text := e.Shell + ", in a sandbox with " + network + ", without the user's home or logins, and with " + writes
	if len(e.AllowedPaths) > 0 {
		text += ". The user has also opened " + strings.Join(e.AllowedPaths, ", ")
	}
	return text
}

func describeHosts(hosts []string) string {
	names := make([]string, len(hosts))
	for i, name := range hosts {
		if names[i] = name; name == "packages" {
			names[i] = "the user's package registries"
		}
	}
	return strings.Join(names, ", ")
}

// DescribeInput is the part that gives the run's input, if it has any.
func DescribeInput(run *rssrun.Run) string {
	if !run.Input.Exists() {
		return ""
	}
	return section("Input given with the task", string(run.Input))
}

// DescribeOutput is the part that gives the run's output schema, if it has one.
func DescribeOutput(run *rssrun.Run) string {
	if !run.OutputSchema.Exists() {
		return ""
	}
	return section("Output", "Your final answer must be only JSON that meets this schema:\n"+string(run.OutputSchema))
}

func section(title, text string) string {
	if text == "" {
		return ""
	}
	return "\n# " + title + "\n\n" + text + "\n"
}
