package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// CodeCannotResume suspends a run that a worker cannot take up, say because its workspace is gone.
const CodeCannotResume = "cannot_resume"

const (
	// resumeAttempts lets a passing fault go by before a run is set aside.
	resumeAttempts = 3
	// suspendAfter is the longest wait for which a run keeps its worker.
	suspendAfter = 500 * time.Millisecond
)

// A Worker drives the runs that a [Queue] hands it. Host and Provider are required.
// It is safe for concurrent use while its fields stay as they are.
type Worker struct {
	Host     *host.Host
	Provider provider.Provider
	// Settings and Models say which models may be used, as in [Options]. All else is each run's own.
	Settings host.Settings
	Models   []string
	// Workspaces, if set, are the only ones in which it works.
	Workspaces Workspaces
	// Programs are loops that runs may spawn by name.
	Programs map[string]*programcache.Program
	// Tools, if set, opens the extra tools anew for each run, so that owners share no state through them.
	Tools func(ctx context.Context) (tools []tool.Tool, release func(), err error)
	// Quotas are those in [Options]. A run that meets one is suspended with [CodeQuota].
	Quotas Quotas
	// Logger, if set, hears how each run comes to rest.
	Logger *slog.Logger

	disk diskMeters
}

func wantsDriver(ctx context.Context, h *host.Host, info host.Info) (bool, error) {
	if info.Status == journal.Queued || info.Crashed || suspension(info) == host.CodeShutdown {
		return true, nil
	}
	return answeredElseDismiss(ctx, h, info)
}

// answeredElseDismiss reports whether a run that waits can go on. If not, sweeps pass it by until that may have changed.
func answeredElseDismiss(ctx context.Context, h *host.Host, info host.Info) (bool, error) {
	answered, err := service.Of(h).Answered(ctx, info)
	if answered || err != nil || info.Status != journal.Suspended || suspension(info) == host.CodeShutdown {
		return answered, err
	}
	return false, service.Of(h).Dismiss(ctx, info.Run)
}

// Drive is the function for [Queue.Work]. It resumes a run that wants a driver, or whose wait is over, and returns once
// the run has ended or is suspended. After an error the queue should try again. A run that fails to resume three times
// is suspended with [CodeCannotResume]. Only closing the host ends it early.
func (w *Worker) Drive(ctx context.Context, id string) error {
	ctx = context.WithoutCancel(ctx) // cancelling it would cancel the run for good
	for attempt := 1; ; attempt++ {
		err := w.driveOnce(ctx, id)
		cause, notResumed := errors.AsType[resumeError](err)
		switch {
		case errors.Is(err, journal.ErrDamaged):
			w.logger().Error("cannot read a run", "run", id, "error", err)
			return nil
		case errors.Is(err, journal.ErrEnded), errors.Is(err, journal.ErrNotFound) && !notResumed:
			return nil
		case !notResumed, errors.Is(err, journal.ErrHeld), errors.Is(err, host.ErrClosed):
			return err
		case attempt == resumeAttempts:
			w.logger().Warn("cannot take up a run", "run", id, "error", cause)
			return service.Of(w.Host).Suspend(ctx, id, &host.Error{Code: CodeCannotResume, Message: cause.Error()})
		}
		time.Sleep(time.Duration(attempt) * 500 * time.Millisecond)
	}
}

// A resumeError is a failure to take up a run that the store could still describe.
type resumeError struct{ error }

func (e resumeError) Unwrap() error { return e.error }

func (w *Worker) driveOnce(ctx context.Context, id string) error {
	info, err := w.Host.Info(ctx, id)
	if err != nil {
		return err
	}
	if info.Status == journal.Running && !info.Crashed {
		return journal.ErrHeld
	}
	if wanted, err := wantsDriver(ctx, w.Host, info); !wanted {
		return err
	}
	if mail, err := service.Of(w.Host).Mail(ctx, id); err != nil {
		return err
	} else if mail.Stop {
		ctx, cancel := context.WithTimeout(ctx, driverTimeout)
		defer cancel()
		_, err := w.Host.Stop(ctx, id)
		return err
	}
	if reason, err := w.overDisk(ctx, info.Owner); err != nil {
		return err
	} else if reason != nil {
		return service.Of(w.Host).Suspend(ctx, id, reason)
	}
	last, err := w.resume(ctx, info)
	if err != nil {
		return err
	}
	code := cmp.Or(last.Error, &host.Error{}).Code
	w.logger().Info(string(last.Type), "run", id, "owner", info.Owner, "code", code)
	if last.Type != host.RunSuspended {
		return nil
	}
	return w.afterSuspension(ctx, id, last.Error)
}

// resume drives a run, and returns the event with which it comes to rest.
func (w *Worker) resume(ctx context.Context, info host.Info) (last host.Event, err error) {
	settings, err := w.Host.Settings(ctx, info.ID)
	if err != nil {
		return last, err
	}
	if err := w.Workspaces.recheck(info.Owner, settings.Workspace); err != nil {
		return last, resumeError{err}
	}
	models := modelsOf(w.Settings, w.Models)
	with := host.Resumption{Provider: allowedModels{w.Provider, models}, Programs: w.Programs, SuspendAfter: suspendAfter, ToolDeltas: true}
	if now := w.Settings; !slices.Contains(models, settings.Model) { // the server has been given another model since
		settings.Model, settings.Fallbacks, settings.CheaperModel = now.Model, now.Fallbacks, now.CheaperModel
		settings.ContextWindow, settings.Service, settings.Prices, settings.Rate = now.ContextWindow, now.Service, now.Prices, now.Rate
		with.Settings = &settings
	}
	if with.Provider, err = w.metered(with.Provider, info.Owner, settings); err != nil {
		return last, resumeError{err}
	}
	if w.Tools != nil {
		var release func()
		if with.Tools, release, err = w.Tools(ctx); err != nil {
			return last, resumeError{err}
		}
		defer release()
	}
	run, err := w.Host.Resume(ctx, info.ID, with)
	if err != nil {
		return last, resumeError{err}
	}
	driving, stop := context.WithCancel(ctx)
	defer stop()
	go w.watchDisk(driving, info.Owner, info.ID)
	return run.Wait()
}

// afterSuspension asks for another drive unless the run really waits.
func (w *Worker) afterSuspension(ctx context.Context, id string, reason *host.Error) error {
	switch reason.Code {
	case host.CodeShutdown:
		return host.ErrClosed
	case host.CodeInternal: // such as a store that was away for a moment
		return cmp.Or[error](whileHeld(func() error { return service.Of(w.Host).Requeue(ctx, id, "", "") }), resumeError{reason})
	}
	requeued, err := requeueIf(ctx, w.Host, id, func(ctx context.Context, info host.Info) (bool, error) {
		return answeredElseDismiss(ctx, w.Host, info)
	})
	if requeued {
		return fmt.Errorf("run %s was woken as it was being suspended", id)
	}
	return err
}

func (w *Worker) logger() *slog.Logger { return cmp.Or(w.Logger, slog.New(slog.DiscardHandler)) }
