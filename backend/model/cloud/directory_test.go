package cloud

import (
	"testing"

	"ovnsight/backend/model/api"
)

func TestTheDirectoryIsInOrderOfName(t *testing.T) {
	listed := api.Directory{
		Projects: []api.Project{{ID: "1", Name: "shop"}, {ID: "2", Name: "admin"}},
		Networks: []api.Network{{ID: "1", Name: "ext-b"}, {ID: "2", Name: "ext-a"}},
	}
	d := NewDirectory(listed)
	if d.Projects[0].Name != "admin" || d.Networks[0].Name != "ext-a" || d.networks["1"].Name != "ext-b" {
		t.Errorf("the directory is %+v", d.Directory)
	}
	if listed.Networks[0].Name != "ext-b" {
		t.Error("the caller's list was reordered")
	}
}
