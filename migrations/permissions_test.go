package migrations_test

import (
	"slices"
	"testing"

	"github.com/belfry/belfry/internal/harness/testserver"
)

func TestRolesThatCouldGiveOneOffParamsStillCan(t *testing.T) {
	cfg := emptyStores(t)
	restore(t, cfg, read(t, "testdata/v1."+dialect()+".sql")+`
		INSERT INTO belfry_policies (kind, subject, object) VALUES
			('p', 'role:both', 'monitor:job:edit'), ('p', 'role:both', 'monitor:job:run'), ('p', 'role:edits', 'monitor:job:edit');`)
	var roles []string
	err := testserver.Connect(t, cfg).DB.Table("belfry_policies").Where("object = ?", "monitor:job:runWithParams").Order("subject").Pluck("subject", &roles).Error
	if err != nil || !slices.Equal(roles, []string{"role:admin", "role:both", "role:editor"}) {
		t.Errorf("%v have it (%v)", roles, err)
	}
}
