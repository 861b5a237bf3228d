package limits

import (
	"testing"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/params"
)

func TestWhatALimitAllows(t *testing.T) {
	limit := Of(store.LimitLists{Handlers: []string{"command.pay-*", "old.name", "xxl.executor/billing", AgentHandler}, Agents: []string{"Digest"}})
	for _, c := range []struct {
		keys    []string
		params  params.Values
		allowed bool
	}{
		{[]string{"command.pay-out"}, nil, true},
		{[]string{"command.payroll"}, nil, false},
		{[]string{"commandXpay-out"}, nil, false},
		{[]string{"my.command.pay-out"}, nil, false},
		{[]string{"new.name", "old.name"}, nil, true},
		{[]string{templated.ExecutorHandler}, params.Values{"app": " billing "}, true},
		{[]string{templated.ExecutorHandler}, params.Values{"app": "growth"}, false},
		{[]string{AgentHandler}, params.Values{AgentParam: "digest"}, true},
		{[]string{AgentHandler}, params.Values{AgentParam: "auditor"}, false},
	} {
		var wrong problem.Fields
		job := &templated.Job{Group: "payments", Keys: c.keys, Params: c.params}
		limit.JudgeHandler(&wrong, job)
		limit.JudgeParams(&wrong, job)
		if allowed := len(wrong) == 0; allowed != c.allowed {
			t.Errorf("%v with %v: got %v", c.keys, c.params, wrong.Err())
		}
	}
}

func TestOneAppIsEnoughForTheExecutorsHandlerToBeOffered(t *testing.T) {
	limit := Of(store.LimitLists{Handlers: []string{"xxl.executor/billing"}})
	if !limit.AllowsHandler([]string{templated.ExecutorHandler}) || limit.AllowsHandler([]string{templated.RequestHandler}) {
		t.Error("only the executors' handler should be offered")
	}
}
