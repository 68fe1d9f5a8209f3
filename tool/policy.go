package tool

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// A Mode is what happens to writes and commands that no rule speaks of.
type Mode string

// The modes. The empty Mode is WorkspaceMode.
const (
	ReadOnlyMode  Mode = "read-only" // refused, whatever the rules say, but for commands in a read-only sandbox
	WorkspaceMode Mode = "workspace" // allowed, within the workspace and the sandbox
	AskMode       Mode = "ask"       // asked about
)

// A Verdict is a policy's answer to a call.
type Verdict string

// The verdicts. Of the rules that match a call, Deny beats Ask, which beats Allow.
const (
	Allow Verdict = "allow"
	Ask   Verdict = "ask"
	Deny  Verdict = "deny"
)

// A Policy decides which calls may run, for a model and a loop alike. The
// zero Policy allows every call.
type Policy struct {
	// Mode decides the calls that no rule matches.
	Mode Mode `json:"mode,omitempty"`
	// Rules refine the mode. Their order does not matter.
	Rules []Rule `json:"rules,omitempty"`
}

// Check reports a mode or a rule that cannot mean anything.
func (p Policy) Check() error {
	if !slices.Contains([]Mode{"", ReadOnlyMode, WorkspaceMode, AskMode}, p.Mode) {
		return fmt.Errorf("mode %q is not read-only, workspace or ask", p.Mode)
	}
	for i, rule := range p.Rules {
		if err := rule.check(); err != nil {
			return fmt.Errorf("rule %d: %w", i+1, err)
		}
	}
	return nil
}

// ReadOnly returns the policy in [ReadOnlyMode]. If it asked about commands, it still
// does, so that it allows nothing that it did not before.
func (p Policy) ReadOnly() Policy {
	if p.Mode == AskMode {
		p.Rules = append(slices.Clip(p.Rules), Rule{Verdict: Ask, Tool: "terminal"})
	}
	p.Mode = ReadOnlyMode
	return p
}

// Tighten returns rules, followed by those of more that deny or ask and are not among them
// yet. The result allows nothing that rules did not. Neither list is changed.
func Tighten(rules, more []Rule) []Rule {
	rules = slices.Clip(rules)
	for _, rule := range more {
		if rule.Verdict != Allow && !slices.ContainsFunc(rules, rule.Equal) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// Equal reports whether two rules have the same fields.
func (r Rule) Equal(other Rule) bool {
	return r.Verdict == other.Verdict && r.Tool == other.Tool && r.Path == other.Path && slices.Equal(r.Argv, other.Argv)
}

// Unmatched describes the rules that name none of a run's tools, as a misspelt one
// does, and those whose Path or Argv none of the tools that they name declares.
func (p Policy) Unmatched(specs []Spec) (warnings []string) {
	for _, rule := range p.Rules {
		named := slices.DeleteFunc(slices.Clone(specs), func(spec Spec) bool { return !rule.namesTool(spec.Name) })
		if rule.Tool != "" && len(named) == 0 {
			warnings = append(warnings, fmt.Sprintf("the rule %q names no tool of this run", rule))
		} else if rule.forCustomTools() && !slices.ContainsFunc(named, rule.canJudge) {
			warnings = append(warnings, fmt.Sprintf("the rule %q names no tool that declares a path or an argv to match; "+
				"for a call that reports none, deny and ask always apply and allow never does", rule))
		}
	}
	return warnings
}

// Admit refuses a tool that no arguments could make acceptable.
func (p Policy) Admit(spec Spec) error {
	if p.Mode == ReadOnlyMode && !spec.ReadOnly && !spec.ReadOnlySandbox {
		return Errorf(PermissionDenied, "%s is not allowed, because the run is read-only", spec.Name)
	}
	for _, rule := range p.Rules {
		if rule.Verdict == Deny && rule.Path == "" && rule.Argv == nil && rule.namesTool(spec.Name) {
			return rule.refusal()
		}
		if rule.Verdict == Deny && strings.HasPrefix(spec.Name, "mcp__") && rule.lacksTarget(spec, &Action{}) { // these never report one
			return rule.refusalWithoutTarget(spec)
		}
	}
	return nil
}

// AsksToRead reports whether a rule has the user asked before a resolved
// path is read. A tool must then not show it to a call that does not name it.
func (p Policy) AsksToRead(workspace, path string) bool {
	return slices.ContainsFunc(p.Rules, func(rule Rule) bool {
		return rule.Verdict == Ask && rule.Path != "" && rule.BindsReads() && rule.Covers(workspace, path)
	})
}

// Judge decides on a prepared call in a workspace. With Deny comes the refusal to
// give the model. If workspace is "", a relative path starts at the current folder.
func (p Policy) Judge(workspace string, spec Spec, action *Action) (Verdict, error) {
	if err := p.Admit(spec); err != nil {
		return Deny, err
	}
	var asked, allowed bool
	var allowedCommands [][]string
	started := sync.OnceValue(func() *script { return scriptOf(action) })
	for _, rule := range p.Rules {
		switch {
		case rule.Verdict != Allow && rule.lacksTarget(spec, action):
			if rule.Verdict == Deny {
				return Deny, rule.refusalWithoutTarget(spec)
			}
		case rule.Argv == nil:
			if !rule.matches(workspace, spec.Name, action) {
				continue
			}
		case !rule.namesTool(spec.Name):
			continue
		case rule.Verdict == Allow:
			allowedCommands = append(allowedCommands, rule.Argv)
			continue
		case !started().mayRun(rule.Argv):
			continue
		}
		if rule.Verdict == Deny {
			return Deny, rule.refusal()
		}
		asked, allowed = asked || rule.Verdict == Ask, allowed || rule.Verdict == Allow
	}
	allowed = allowed || allowedCommands != nil && started().allowedBy(allowedCommands)
	if asked || !allowed && p.Mode == AskMode && !spec.ReadOnly && !action.Harmless {
		return Ask, nil
	}
	return Allow, nil
}

func (r Rule) refusalWithoutTarget(spec Spec) error {
	return Errorf(PermissionDenied, "the user's rule %q forbids every call of %s that does not report what it acts on", r, spec.Name)
}
