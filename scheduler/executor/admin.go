package executor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/runlog"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/xxl"
)

// AdminPath is where the calls of executors arrive, under the portal's base path.
const AdminPath = "/xxl-job-admin/api/"

const (
	registrationLimit = 16 << 10
	// callbackLimit has room for a batch of several hundred results of the greatest length.
	callbackLimit = 64 << 20
	messageLimit  = 200 << 10
	bodyTime      = 30 * time.Second
)

// ServeCall answers an executor's call, which is what follows AdminPath. As with xxl-job's admin, a refusal
// is in the reply's code and not in its HTTP status.
func (s *Service) ServeCall(w http.ResponseWriter, r *http.Request, call string) {
	w.Header().Set("Content-Type", "application/json;charset=UTF-8")
	reply := xxl.Reply{Code: xxl.CodeOK}
	if !s.cfg.isOn() {
		w.WriteHeader(http.StatusNotFound)
		reply = xxl.Reply{Code: xxl.CodeFailed, Message: "xxl-job's executors are switched off on this node: start it with --xxl-job-token"}
	} else if err := s.answer(w, r, call); err != nil {
		reply = xxl.Reply{Code: xxl.CodeFailed, Message: s.tidy(err.Error())}
		s.report(r.Context(), "refused a call of an xxl-job executor", errors.New(reply.Message))
	}
	_ = json.NewEncoder(w).Encode(reply) // An executor that has hung up calls again.
}

var errWrongToken = errors.New("the access token is wrong")

func (s *Service) answer(w http.ResponseWriter, r *http.Request, call string) error {
	token := r.Header.Get(xxl.TokenHeader)
	if !slices.ContainsFunc(s.cfg.tokens(), func(known string) bool { return sameToken(token, known) }) {
		return errWrongToken
	}
	if r.Method != http.MethodPost {
		return errors.New("the method must be POST")
	}
	switch call {
	case "registry", "registryRemove":
		var registration xxl.Registration
		if err := readBody(w, r, registrationLimit, &registration); err != nil {
			return err
		}
		if err := s.checkRegistration(&registration, token); err != nil {
			return err
		}
		if call == "registryRemove" {
			return s.unregister(r.Context(), registration)
		}
		return s.register(r.Context(), registration, r.Header.Get(xxl.AppHeader) != "")
	case "callback":
		var results xxl.Callback
		if err := readBody(w, r, callbackLimit, &results); err != nil {
			return err
		}
		return s.storeResults(r.Context(), results, token)
	}
	return errors.New("the calls here are registry, registryRemove and callback: manage jobs through /api/v1")
}

func readBody(w http.ResponseWriter, r *http.Request, limit int64, into any) error {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTime)) // Not every server can.
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, limit)).Decode(into); err != nil {
		return fmt.Errorf("the body cannot be read: %.200s", err.Error())
	}
	return nil
}

func (s *Service) checkRegistration(r *xxl.Registration, token string) error {
	var wrong problem.Fields
	if r.Group != "EXECUTOR" {
		wrong.Add("registryGroup", "must be one of: %s", "EXECUTOR")
	}
	r.App = typed.Name(&wrong, "registryKey", r.App)
	if err := wrong.Err(); err != nil {
		return err
	}
	if !sameToken(token, s.cfg.tokenOf(r.App)) {
		return fmt.Errorf("%w for the app %q", errWrongToken, r.App)
	}
	return nil
}

func (s *Service) register(ctx context.Context, r xxl.Registration, namesApp bool) error {
	address, err := s.networks.Admit(ctx, r.Address)
	if err != nil {
		return fmt.Errorf("an executor of %q cannot register: %w", r.App, err)
	}
	now := s.now()
	return s.query(ctx, func(session *store.Session) error {
		return session.SaveExecutor(store.Executor{App: r.App, Address: address, NamesApp: namesApp, RegisteredAt: now, SeenAt: now})
	})
}

func (s *Service) unregister(ctx context.Context, r xxl.Registration) error {
	address, err := xxl.ParseAddress(r.Address)
	if err != nil {
		return err
	}
	return s.query(ctx, func(session *store.Session) error { return session.DeleteExecutor(r.App, address.String()) })
}

// storeResults returns only once the results are stored. It passes over repeats and unknown runs in silence,
// because Java sends a refused callback again for ever, and npm's executor exits.
func (s *Service) storeResults(ctx context.Context, results xxl.Callback, token string) error {
	ctx = context.WithoutCancel(ctx) // Not every executor sends a result again after it has given up waiting.
	var ended []string
	defer func() { s.announce(ctx, ended) }()
	for _, result := range results {
		err := s.query(ctx, func(session *store.Session) error {
			run, err := session.ExecutorRun(result.LogID)
			if run == nil || run.Ending != store.RunOpen || !sameToken(token, s.cfg.tokenOf(run.App)) {
				return err
			}
			ended = append(ended, strconv.FormatInt(run.LogID, 10))
			return session.EndExecutorRun(s.withResult(*run, result))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) withResult(run store.ExecutorRun, result xxl.Result) store.ExecutorRun {
	run.Ending, run.EndedAt = store.RunFailed, s.now()
	run.Message = runlog.Cleaner{}.Clean(strings.TrimSpace(s.tidy(result.Message)), messageLimit)
	switch {
	// Some executors report a run that they timed out as a success. Its handler may go on, so it keeps its key.
	case result.Code == xxl.CodeTimeout, run.Deadline != 0 && run.EndedAt > run.Deadline:
		run.Message = strings.TrimSpace(timedOut + "\n" + run.Message)
	case result.Code == xxl.CodeOK:
		run.Ending, run.HeldKey = store.RunSucceeded, nil
	case run.Message == "":
		run.Message, run.HeldKey = fmt.Sprintf("the executor reported code %d, with no message", result.Code), nil
	default:
		run.Message, run.HeldKey = causeFirst(run.Message), nil
	}
	return run
}

// causeFirst puts a handler's own exception before Java's stack trace, whose first line only names a wrapper.
func causeFirst(message string) string {
	_, cause, found := strings.Cut(message, "\nCaused by: ")
	if !found || !strings.HasPrefix(message, "java.lang.reflect.InvocationTargetException") {
		return message
	}
	cause, _, _ = strings.Cut(cause, "\n")
	return strings.TrimSpace(cause) + "\n\n" + message
}

func (s *Service) announce(ctx context.Context, logIDs []string) {
	if len(logIDs) == 0 {
		return
	}
	list := strings.Join(logIDs, ",")
	s.waiters.wake(list)
	// The executor waits for its answer only briefly, and must not wait for Redis.
	ctx, cancel := context.WithTimeout(ctx, storePause)
	defer cancel()
	s.cfg.Stores.Notices.Publish(ctx, topicEndings, list)
}
