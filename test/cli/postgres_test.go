package cli_test

import (
	"net/url"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/troupe/troupe/internal/pgtest"
)

func TestPostgres(t *testing.T) {
	database, err := url.Parse(pgtest.Start(t).Database(t))
	if err != nil {
		t.Fatal(err)
	}
	password, _ := database.User.Password()
	params := scriptParams(t)
	params.Dir = "testdata/postgres"
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Vars = append(env.Vars, "DB="+database.String(), "PASSWORD="+password, "PLACE="+database.Host+database.Path)
		return setup(env)
	}
	testscript.Run(t, params)
}
