package transfer_test

import "testing"

const exportedWorkflow = `version: 2
jobs:
- name: a/join
  group: billing
  handler: test.send
  params:
    loud: false
  schedule:
    kind: after
    jobs:
      - group: billing
        name: "2030"
      - group: shop
        name: root
    when: finished
  enabled: false
`

func TestAnExportNamesUpstreamJobsAndImportsAnywhere(t *testing.T) {
	s := newSite(t)
	s.equal(s.apply(`version: 2
jobs:
- {name: a/join, group: billing, handler: test.send, schedule: {kind: After, jobs: [shop/root, {name: 2030}], when: Finished}}
- {name: 2030, group: billing, handler: test.send, schedule: {kind: after, jobs: shop/ROOT}}
- {name: root, group: shop, handler: test.send, schedule: {kind: manual}}
`, plain), "3 created, 0 updated, 0 unchanged, 0 left out")
	one := s.export(true, s.named("a/join").ID.String())
	s.equal(one, exportedWorkflow)
	s.equal(s.apply(s.export(true), plain), "0 created, 0 updated, 3 unchanged, 0 left out")

	all := s.export(true)
	t.Run("elsewhere", func(t *testing.T) {
		elsewhere := newSite(t)
		elsewhere.holds(elsewhere.text(elsewhere.plan(one, plain)), `there is no job "2030" in the group "billing"`)
		shown := elsewhere.plan(all, plain)
		elsewhere.equal(elsewhere.plan(all, plain).Fingerprint(), shown.Fingerprint())
		elsewhere.apply(all, plain)
		elsewhere.equal(elsewhere.export(true), all)
	})
}
