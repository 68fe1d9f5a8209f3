package sandbox

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/rssrun/rssrun/internal/testing/need"
)

func TestASlowHelperIsAnErrorAndNoReasonForAWeakerTier(t *testing.T) {
	if Probe(t.Context()).Tier != TierNamespaces {
		need.Missing(t, "there is no first tier here")
	}
	defer func(usual time.Duration) { helperPatience = usual }(helperPatience)
	helperPatience = 0

	_, err := Start(t.Context(), false, Config{}.itself)
	if !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}
