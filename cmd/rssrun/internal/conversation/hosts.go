package conversation

import (
	"context"
	"slices"

	"github.com/rssrun/rssrun/host"
)

// ApproveForWorkspace is one more decision that a [User] can take on a host. It is
// [host.ApproveForRun], and holds for the workspace's later conversations too.
const ApproveForWorkspace host.Decision = "workspace"

// grantedHosts are those that the user has allowed for the conversation. The journal
// hands them down to later runs and to children; this also takes a child's to its kin.
type grantedHosts struct {
	turn  chan struct{} // guards hosts, and puts one question at a time
	hosts []string
}

func (c *Conversation) networkApprover(user User) host.NetworkApprover {
	if user.NetworkApprover == nil {
		return nil
	}
	granted, options := c.granted, c.Options
	return func(ctx context.Context, request host.NetworkRequest) (host.Decision, error) {
		select {
		case granted.turn <- struct{}{}:
			defer func() { <-granted.turn }()
		case <-ctx.Done():
			return "", ctx.Err()
		}
		if slices.Contains(granted.hosts, request.Host) {
			return host.ApproveForRun, nil
		}
		decision, err := user.NetworkApprover(ctx, request)
		if err != nil {
			return "", err
		}
		if decision == ApproveForWorkspace {
			if err := options.SaveHost(request.Host); err != nil {
				c.Progress.Warn(request.Host + " is allowed only for this conversation: " + err.Error())
			}
			decision = host.ApproveForRun
		}
		if decision == host.ApproveForRun {
			granted.hosts = append(granted.hosts, request.Host)
		}
		return decision, nil
	}
}
