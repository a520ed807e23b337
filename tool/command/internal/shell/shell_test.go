package shell

import (
	"strings"
	"testing"
)

func params() []Param {
	return []Param{
		{Name: "v", Variable: "ARGS_V"},
		{Name: "other", Variable: "ARGS_OTHER"},
		{Name: "n", Variable: "ARGS_N", Numeric: true},
		{Name: "flag", Variable: "ARGS_FLAG", AllowDash: true},
		{Name: "order", Variable: "ARGS_ORDER", Choices: []string{"id", "-id"}},
	}
}

// commands splits a list at line ends. "⏎" is a line end inside a command.
func commands(list string) (all []string) {
	for line := range strings.Lines(strings.TrimSpace(list)) {
		all = append(all, strings.ReplaceAll(strings.TrimSpace(line), "⏎", "\n"))
	}
	return all
}

const code = `
	{{v}}
	"{{v}}" a
	./bin/{{v}}.sh
	{{v}}=1
	a | {{v}}
	$(echo {{v}})
	${x:-{{v}}}
	x={{v}}; $x
	echo $(( {{v}} + 1 ))
	echo $[{{v}}]
	(( x = {{v}} ))
	let x={{v}}
	for ((i = 0; i < {{v}}; i++)); do :; done
	echo ${x:{{v}}}
	echo "${x:0:{{v}}}"
	echo ${a[{{v}}]}
	echo ${{{v}}}
	a[{{v}}]=1
	a=([{{v}}]=1)
	[[ {{v}} -eq 1 ]]
	[[ a && ( 1 -lt "{{v}}" ) ]]
	[[ -v {{v}} ]]
	[ -v {{v}} ]
	test a -{{v}} b
	x={{v}}; echo $((x))
	x={{v}}; y=$x; [[ y -gt 1 ]]
	while :; do echo $((y)); y=$x; x={{v}}; done
	: ${x:={{v}}}; echo $((x))
	x={{v}}; echo ${!x}
	x={{v}}; echo "${x@P}"
	for x in {{v}}; do eval "$x"; done
	read -r x <<< {{v}}; echo $((x))
	echo {{v}} | while read x; do $x; done
	printf -v x %s {{v}}; eval "$x"
	printf -v {{v}} x
	[[ {{v}} =~ .* ]]; eval "$BASH_REMATCH"
	: {{v}}; eval "$_"
	set -- {{v}}; "$@"
	f() { eval "$1"; }; f {{v}}
	g() { f {{v}}; }; f() { eval "$1"; }; g
	./venv/bin/python -c {{v}}
	./node -e {{v}}
	./run.bat {{v}}
	f() { sh; }; echo {{v}} | f
	f() { echo {{v}}; }; f | sh
	declare -i x={{v}}
	declare -i x; x={{v}}
	declare -n x={{v}}
	declare -a x={{v}}
	x=(); declare x={{v}}
	export {{v}}
	builtin declare x={{v}}
	read {{v}}
	unset {{v}}
	RANDOM={{v}}
	BASH_ENV={{v}} ./script
	env LD_PRELOAD={{v}} ls
	export "PATH={{v}}"
	echo >&{{v}}
	cat <<{{v}}⏎x⏎{{v}}
	ls @({{v}})
	eval echo {{v}}
	\eval "echo '{{v}}'"
	e"va"l {{v}}
	command eval {{v}}
	x={{v}}; eval 'eval $x'
	trap "rm {{v}}" EXIT
	alias a={{v}}
	source {{v}}
	. <(echo {{v}})
	echo {{v}} | . /dev/stdin
	sh -c {{v}}
	/bin/bash -euo pipefail -c "echo {{v}}"
	bash -lc 'echo {{v}}'
	bash --norc -c -x -- {{v}}
	bash -{{v}} x
	bash {{v}}
	sh -c 'eval "$1"' sh {{v}}
	sh -c '$0' {{v}}
	$SHELL -c {{v}}
	echo {{v}} | sh
	echo {{v}} | tr a b | sudo bash -s x
	echo {{v}} > >(sh)
	echo {{v}} | tee >(sh)
	{ sh; } <<< {{v}}
	exec <<< {{v}}; sh
	sh < {{v}}
	echo {{v}} > job.sh; sh ./job.sh
	echo {{v}} | tee job; ./job
	bash <<'EOF'⏎echo {{v}}⏎EOF
	python3 - <<EOF⏎print("{{v}}")⏎EOF
	python -c "print('{{v}}')"
	python3.12 -I -X utf8 -uc{{v}}
	python -m {{v}}
	C:\Python\python.exe -c {{v}}
	"C:\Program Files\nodejs\node.exe" -e {{v}}
	node --eval={{v}}
	node -pe {{v}}
	node --stack-size 100 -p {{v}}
	node -r {{v}} app.js
	deno eval {{v}}
	perl -pi -e 's/a/{{v}}/' file
	perl -lne {{v}}
	ruby -e {{v}}
	php -r {{v}}
	osascript -e 'say "{{v}}"'
	awk '/{{v}}/' file
	awk -F , -v a=1 '{print "{{v}}"}'
	sed 's/a/{{v}}/' file
	sed -i '' 's/a/{{v}}/' file
	sed -n file -e p -e {{v}}
	sed --expression={{v}}
	sqlite3 -json db "select '{{v}}'"
	echo {{v}} | sqlite3 db
	psql db -c {{v}}
	psql db <<EOF⏎select '{{v}}'⏎EOF
	mysql -u me -e "select '{{v}}'" shop
	sqlite3 -cmd "select '{{v}}'" db .quit
	docker compose exec db sqlite3 shop.db "select '{{v}}'"
	./query.sh "select * from orders where id = '{{v}}'"
	jq '.[] | select(.id == "{{v}}")' orders.json
	jq -r --arg a b {{v}}
	yq e '.{{v}}' a.yaml
	env {{v}}
	env -i A=1 {{v}} x
	env -S "ls {{v}}"
	env - sh -c {{v}}
	sudo -u root -- {{v}}
	sudo -i ls {{v}}
	nohup nice -n 5 timeout -s KILL 5 stdbuf -oL sh -c {{v}}
	timeout 5 {{v}}
	time exec {{v}}
	flock lock -c {{v}}
	su me -c "ls {{v}}"
	watch ls {{v}}
	xargs {{v}}
	echo {{v}} | xargs sh -c
	echo {{v}} | xargs env
	echo {{v}} | xargs -I % sh -c 'echo %'
	echo {{v}} | parallel
	find . -exec {{v}} \;
	find . -exec ls \; -execdir sh -c "ls {{v}}" {} +
	find {{v}} -exec sh -c 'ls {}' \;
	find . -{{v}}
	ssh host cat {{v}}
	ssh -p 22 host -t "cat '{{v}}'"
	ssh -o {{v}} host
	ssh host <<< {{v}}
	echo {{v}} | ssh host bash
	docker exec -it box {{v}}
	docker run --rm image sh -c {{v}}
	kubectl exec pod -- sh -c {{v}}
	uv run python -c {{v}}
	git -c {{v}} status
	git fetch --upload-pack={{v}}
	tar xf a.tar --to-command {{v}}
	rsync -e {{v}} a b
	run.bat {{v}}
	scripts\Run.CMD "{{v}}"
	cmd /c echo {{v}}
	cmd.exe /C "echo {{v}}"
	powershell -NoProfile -Command "echo {{v}}"
	powershell script.ps1 {{v}}
	pwsh -c script.ps1 {{v}}
`

func TestPlaceholdersInCodeFailToLoad(t *testing.T) {
	for _, command := range commands(code) {
		if _, err := Compile(command, params(), Bash); err == nil || !strings.Contains(err.Error(), "{{v}}") && !strings.Contains(err.Error(), "ARGS_V") {
			t.Errorf("%s: got %v, want an error that names the parameter", command, err)
		}
	}
}

const codeWithVariables = `
	sqlite3 db "select * from t where id = '$ARGS_V'"
	sqlite3 db "select * from t where id = ${ARGS_V:-1}"
	sqlite3 db 'select * from t where id = '"$ARGS_V"
	sqlite3 db <<EOF⏎select '$ARGS_V';⏎EOF
	sqlite3 db <<< "select '${ARGS_V}'"
	id=$ARGS_V; query="select '$id'"; sqlite3 db "$query"
	id=$(echo "$ARGS_V"); sqlite3 db "select '$id'"
	printf "select '%s'" "$ARGS_V" | sqlite3 db
	echo select "$ARGS_V" | sqlite3 db
	{ echo "select '"; echo "$ARGS_V"; echo "'"; } | sqlite3 db
	echo "$ARGS_V" | sed 's/^/select /' | sqlite3 db
	echo "select '$ARGS_V'" > q.sql; psql -f q.sql
	echo select > q.sql; echo "$ARGS_V" >> q.sql; psql -f q.sql
	envsubst < q.sql | sqlite3 db
	psql -c "select '$ARGS_V'"
	mysql -e "select '$ARGS_V'"
	python3 -c "print('$ARGS_V')"
	python3 - <<EOF⏎print("$ARGS_V")⏎EOF
	node -e "console.log('$ARGS_V')"
	perl -e "print '$ARGS_V'"
	awk "/$ARGS_V/" file
	sed "s/a/$ARGS_V/" file
	jq ".$ARGS_V" file
	sh -c "ls $ARGS_V"
	sh -c 'sqlite3 db "select $ARGS_V"'
	eval ls "$ARGS_V"
	ssh host cat "$ARGS_V"
	echo "$ARGS_V" | xargs -I % sh -c 'echo %'
	powershell -Command "echo $ARGS_V"
	echo $((ARGS_V + 1))
`

func TestVariablesInCodeFailToLoad(t *testing.T) {
	for _, command := range commands(codeWithVariables) {
		if _, err := Compile(command, params(), Bash); err == nil || !strings.Contains(err.Error(), "$ARGS_V would be") {
			t.Errorf("%s: got %v, want an error that names $ARGS_V", command, err)
		}
	}
}

const ordinary = `
	ping -c 4 {{v}}
	python3 script.py {{v}} -c {{other}}
	python3 -u -m json.tool {{v}}
	python3 -c 'import sys; print(sys.argv[1])' {{v}}
	echo {{v}} | python3 script.py
	echo {{v}} | python3 -m json.tool
	python3 - {{v}} <<'EOF'⏎import sys⏎EOF
	node --no-warnings app.js -e {{v}}
	node -e 'console.log(process.argv[1])' {{v}}
	java -jar tool.jar {{v}}
	bash run.sh -c {{v}}
	bash --norc run {{v}}
	sh -c 'echo "$1"' sh {{v}}
	bash -s {{v}} < run.sh
	. ./lib.sh {{v}}
	./run.sh {{v}} > out.txt; cat out.txt
	./run.sh > run.log {{v}}; ./run.sh
	eval "$ARGS_V"; sh -c "$ARGS_V"; "$ARGS_V"; echo $((ARGS_N + 1))
	awk -v x={{v}} -F {{other}} '{print x}' {{v}}
	awk -f prog.awk {{v}}
	echo {{v}} | awk '{print $1}' | sed s/a/b/
	sed -n '{{n}},$p' {{v}}
	sqlite3 {{v}} "select * from t limit {{n}}"
	jq -r --arg x {{v}} '.[$x]' {{other}}
	jq "$ARGS_V" file.json; sqlite3 db ".mode csv" "$ARGS_V"; python3 -c "$ARGS_V"
	echo "$ARGS_V" | python3; printf %s "$ARGS_V" | sqlite3 db; psql <<< "$ARGS_V"
	printf '%s\n' "$ARGS_V" > job.py; python3 job.py
	cmd /c "$ARGS_V"; powershell -Command "$ARGS_V"
	python3 -c "print($ARGS_N)"; sqlite3 db "select * from t order by $ARGS_ORDER"
	sh -c 'echo "$ARGS_V"'; awk 'ENVIRON["ARGS_V"]'; echo "$ARGS_V" | python3 script.py
	python3 - <<'EOF'⏎import os; print("$ARGS_V", os.environ["ARGS_V"])⏎EOF
	notify-send "Select a colour from {{v}}"
	curl -s "https://example.com/{{v}}?q={{other}}" | jq .
	git -C {{v}} log -n {{n}} --grep={{other}} -- {{v}}
	git commit -m "{{v}}"
	git grep -c {{v}}
	git {{v}}
	grep python -c {{v}}
	tail -{{n}} {{v}}
	tar -czf {{v}} {{other}}
	command -v {{v}}
	which python {{v}}
	sudo -u {{v}} systemctl status {{other}}
	timeout {{n}} env A={{v}} ls {{other}}
	find {{v}} -name "*{{other}}*" -mtime -{{n}} -exec grep -l {{v}} {} +
	find {{v}} -exec sh -c 'ls "$1"' sh {} \;
	find {{v}} -print0 | xargs -0 wc -l
	ssh {{v}} uptime
	ssh me@{{v}} 'cat > note' <<< {{other}}
	docker ps --format '{{.Names}} {{json .}}' --filter name={{v}}
	docker run --rm python script.py {{v}}
	docker exec box cat {{v}}
	[ {{n}} -gt 3 ] && [[ -f {{v}} ]]
	c=$(grep -c {{v}} file); echo $((c + 1))
	[[ $(cat {{v}} | wc -l) -gt 0 ]]
	x={{v}}; echo $(( ${#x} + 1 ))
	read -r -p "{{v}}" x
	cd {{v}} && make {{other}}
	powershell -ExecutionPolicy Bypass -File run.ps1 -Name {{v}}
	pwsh run.ps1 {{v}}
	run.bat
	./script {{v}}; ./start {{v}}; tools/watch {{v}}
	start() { ls "$1"; }; start {{v}}
	ssh host 'read -r f; cat -- "$f"' <<< {{v}}
	sh -c 'ls -- "$1"' sh {{v}}
	docker logs node --tail {{v}}
	./run.sh cmd {{v}}
	cat < /dev/tcp/{{v}}/80
`

func TestOrdinaryCommandsLoad(t *testing.T) {
	values := map[string]string{"ARGS_V": "a b", "ARGS_OTHER": "c", "ARGS_N": "-1.5"}
	for _, command := range commands(ordinary) {
		for _, dialect := range []Dialect{Bash, Windows} {
			script, err := Compile(command, params(), dialect)
			if err == nil {
				_, err = script.Source(values, Site{Dir: "/nowhere"})
			}
			if err != nil {
				t.Errorf("%s: %v", command, err)
			}
		}
	}
}

func TestValuesThatAreRefused(t *testing.T) {
	const absent = "absent"
	for _, test := range []struct {
		command, value string
		refused        bool
	}{
		{`ls {{v}}`, "-l", true},
		{`ls {{v}}`, "-", true},
		{`ls {{v}}`, "-12.5", false},
		{`ls {{v}}`, "-1e", true},
		{`ls {{v}}.txt --`, "-l", true},
		{`ls ""$unset{{other}}{{v}}`, "-l", true},
		{`ls {,a}{{v}}`, "-l", true},
		{`ls ${x:-{{v}}}`, "-l", true},
		{`x={{v}}; ls $x`, "-l", true},
		{`ls -- {{v}}`, "-l", false},
		{`ls ./{{v}} --name={{v}} "{{v}}" {{flag}}`, "-l", false},
		{`ls -- a; ls {{v}}`, "-l", true},
		{`sudo -- ls {{v}}`, "-l", true},
		{`sudo ls -- {{v}}`, "-l", false},
		{`find -- "{{v}}"`, "-delete", true},
		{`tar cf a.tar "{{v}}"`, "--to-command=x", true},
		{`git log "{{v}}"`, "--output=x", true},
		{`git log {{v}} -- file`, "--output=x", true},
		{`ls ${x:+-o {{v}}}`, "-l", true},
		{`git log -- "{{v}}"`, "--output=x", false},
		{`git commit -m "{{v}}"`, "- fix", false},
		{`ssh "{{v}}" uptime`, "-oProxyCommand=x", true},
		{`sed p "{{v}}"`, "-ee", true},
		{`node -e 1 "{{v}}"`, "--eval=2", true},
		{`python3 -c 1 "{{v}}"`, "-x", false},
		{`python3 a.py "{{v}}"`, "-x", false},
		{`python3 a.py {{v}}`, "-x", true},
		{`echo "{{v}}"`, "-n", true},
		{`echo "{{v}}"`, "- item", false},
		{`echo a "{{v}}"`, "-n", false},
		{`printf "{{v}}" x`, "-vPATH", true},
		{`printf "a {{v}}"`, "%n", true},
		{`printf {{v}} {{other}}`, absent, true},
		{`[ "{{v}}" "{{other}}" ]`, "-v", true},
		{`echo "x {{v}}" | xargs ls`, "a '-l'", true},
		{`echo "x {{v}}" | xargs ls --`, "a -l", false},
		{`perl -ne print {{v}}`, "ls|", true},
		{`make {{v}}`, "X:=$(shell ls)", true},
		{`echo > {{v}}`, "/dev/tcp/example.com/80", true},
		{`cat < /dev/{{v}}`, "udp/example.com/53", true},
		{`timeout {{v}} ls {{other}}`, absent, true},
		{`awk -v {{v}} 1 {{other}}`, absent, true},
		{`sed -n {{n}}p`, "1e ls;", true},
		{`sed -n {{n}}p`, "1e5", true},
		{`echo $((ARGS_N + 1))`, "a[1]", true},
		{`sqlite3 db "select 9-{{n}} where 0"`, "-1", true},
		{`sqlite3 db "select * from t order by $ARGS_ORDER"`, "name", true},
		{`ls $ARGS_ORDER`, "-id", false},
		{`git log "$ARGS_V"`, "--output=x", true},
		{`curl -d '{"id": "{{v}}"}' host`, `1", "refund": "all`, true},
		{`curl -d "{\"id\": $ARGS_V}" host`, `1, "refund": "all"`, true},
		{`curl -d '{"id": "{{v}}", "n": {{n}}}' host`, `12`, false},
		{`cat docs/{{v}}`, "../x", true},
		{`cat docs/{{v}}`, "a/../../docs2/x", true},
		{`cat docs/{{v}}`, "a/../b..c", false},
		{`ls docs/{{v}}`, "..", true},
		{`ls docs/.{{v}}`, "./x", true},
		{`cat docs/{{v}}.txt`, "..", false},
		{`cat docs/{{v}}{{flag}}/x`, ".", true},
		{`cat docs/{{other}}a/{{v}}`, "../b/x", true},
		{`cat docs/note-{{v}}`, "a/../../x", true},
		{`cat "my docs/$ARGS_V"`, "../x", true},
		{`cat docs/$ARGS_V`, "a /etc/passwd", true},
		{`cat "$TROUPE_TOOL_DIR/docs/{{v}}"`, "../x", true},
		{`f={{v}}; cat "docs/$f"`, "../x", true},
		{`f=docs/{{v}}; cat "$f"`, "../x", true},
		{`./show --file=docs/{{v}}`, "../x", true},
		{`echo x > docs/{{v}}`, "../x", true},
		{`sh -c 'cat "docs/$1"' sh {{v}}`, "../x", true},
		{`cat ../shared/{{v}} {{v}}`, "x", false},
		{`cat {{v}}; echo "and/or {{v}}"`, "../x", false},
		{`curl https://host/orders/{{v}}`, "%2E%2e/admin", true},
		{`curl "https://host/find?in=a/{{v}}"`, "../x", false},
	} {
		script, err := Compile(test.command, params(), Bash)
		if err != nil {
			t.Errorf("%s: %v", test.command, err)
			continue
		}
		values := map[string]string{"ARGS_V": test.value, "ARGS_N": test.value, "ARGS_FLAG": test.value, "ARGS_ORDER": test.value}
		if test.value == absent {
			clear(values)
		}
		if _, err := script.Source(values, Site{Dir: "/nowhere"}); (err != nil) != test.refused {
			t.Errorf("%s with %q: got %v, want refused = %v", test.command, test.value, err, test.refused)
		}
	}
}

func FuzzCompile(f *testing.F) {
	for _, command := range commands(code + strings.TrimLeft(codeWithVariables, "\n") + strings.TrimLeft(ordinary, "\n")) {
		f.Add(command)
	}
	f.Fuzz(func(t *testing.T, command string) {
		script, err := Compile(command, params(), Windows)
		if err != nil {
			return
		}
		for _, values := range []map[string]string{nil, {"ARGS_V": "\uE123", "ARGS_OTHER": "\uE123", "ARGS_N": "1"}} {
			source, err := script.Source(values, Site{Dir: "/nowhere"})
			if err != nil {
				continue
			}
			if _, err := parse(source); err != nil || strings.Count(source, "\uE123") > strings.Count(command, "\uE123") {
				t.Fatalf("%q became %q: %v", command, source, err)
			}
		}
	})
}
