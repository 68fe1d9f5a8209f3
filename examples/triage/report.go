package main

import (
	"cmp"
	"errors"
	"strings"

	"github.com/rssrun/rssrun/agentscripts/go/rssrun"
)

// sections lists the tickets of each priority that has any, in Markdown.
func sections(tickets []ticket, priorities ...string) string {
	var text strings.Builder
	for _, priority := range priorities {
		heading := "\n## " + cmp.Or(priority, "unsorted") + "\n\n"
		for _, t := range tickets {
			if t.priority == priority {
				text.WriteString(heading + "- " + plain(t.path) + ": " + plain(t.summary) + "\n")
				heading = ""
			}
		}
	}
	return text.String()
}

var markup = strings.NewReplacer(`\`, `\\`, "<", `\<`, "[", `\[`, "`", "\\`", "*", `\*`)

// plain keeps the words of a ticket or a model on one line, and out of links, images and HTML.
func plain(text string) string { return markup.Replace(strings.Join(strings.Fields(text), " ")) }

func write(path, content string) error {
	result, err := rssrun.CallTool("write_file", rssrun.Object{"path": path, "content": content})
	if err == nil && !result.OK {
		return errors.New("write " + path + ": " + result.Error.Message)
	}
	return err
}
