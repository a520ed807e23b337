package shell

import "strings"

// describe returns what is known of a program, or of "program subcommand".
func describe(name string) (program, bool) {
	for _, spelling := range []string{name, strings.TrimRight(name, "0123456789.-")} { // as in python3.12
		for _, lookUp := range []func(string) (program, bool){interpreter, launcher, configurable} {
			if p, ok := lookUp(spelling); ok {
				p.name = spelling
				return p, true
			}
		}
	}
	return program{}, false
}

// interpreter describes programs that run code.
func interpreter(name string) (p program, ok bool) {
	p = program{role: asFile, readsStdin: true}
	switch name {
	case "sh", "bash", "dash", "ash", "zsh", "ksh", "mksh", "csh", "tcsh", "rbash":
		p.shell, p.data, p.file = true, "-o -O", "--rcfile --init-file"
	case "source", ".":
		p.shell, p.readsStdin = true, false
	case "fish", "nu":
		p.code = "-c -C -e --command --commands --init-command"
	case "python", "pythonw", "py", "pypy", "ipython":
		p.data, p.code, p.file, p.last = "-W -X --check-hash-based-pycs", "-c", "-m", "-c -m"
	case "node", "nodejs", "bun", "tsx", "ts-node":
		p.data, p.code = "-C --conditions --input-type", "-e -p -pe --eval --print"
		p.file = "-r --require --import --loader --experimental-loader --env-file --preload"
	case "deno eval":
		p.role = asText
	case "deno", "deno run", "bun run", "go run", "tclsh", "cscript", "wscript":
	case "perl":
		p.code, p.file = "-e -E", "-I -M -m"
	case "ruby":
		p.data, p.code, p.file = "-C -E", "-e", "-I -r"
	case "php":
		p.code, p.file, p.last = "-r -B -R -E", "-f -F -d -c -z", "-f"
	case "lua", "luajit", "osascript":
		p.code, p.file = "-e", "-l"
	case "r", "rscript", "julia", "groovy", "elixir", "scala", "racket":
		p.code = "-e -E --eval"
	case "guile", "expect":
		p.code = "-c"
	case "java":
		p.readsStdin, p.file, p.last = false, "-jar -cp -classpath --class-path -m", "-jar -m"
	case "awk", "gawk", "mawk", "nawk":
		p = program{role: asText, takesNumbers: true, data: "-F -v --field-separator --assign", code: "-e --source", file: "-f -E --file --exec"}
	case "sed", "gsed":
		p = program{role: asText, takesNumbers: true, anywhere: true, data: "-l", code: "-e --expression", file: "-f --file"}
	case "jq", "gojq", "jaq":
		p = program{role: asText, takesNumbers: true, anywhere: true, data: "--indent", file: "-f --from-file", pairs: "--arg --argjson --slurpfile --rawfile"}
	case "yq":
		p = program{role: asText, takesNumbers: true, anywhere: true, data: "-I -o -p", code: "--expression", file: "--from-file", pairs: "--arg --argjson"}
	case "yq e", "yq eval", "yq ea", "yq eval-all":
		return interpreter("yq")
	case "sqlcmd", "sqlplus", "clickhouse", "clickhouse-client", "clickhouse-local", "cqlsh", "usql":
		p.role, p.anywhere, p.takesNumbers = asData, true, true
		p.code, p.file = "-c -e -q -Q --command --execute --query", "-f -i --file"
	case "xmllint":
		p = program{takesNumbers: true, anywhere: true, code: "--xpath"}
	case "sqlite", "duckdb":
		p.role, p.skip, p.anywhere, p.takesNumbers = asScript, 1, true, true
		p.data, p.code, p.file, p.prelude = "-separator -newline -nullvalue -vfs", "-c", "-init --init", "-cmd --cmd"
	case "psql":
		p.role, p.anywhere, p.takesNumbers = asData, true, true
		p.data, p.code, p.file = "-d -h -p -U -v -F -P -o -L", "-c --command", "-f --file"
	case "mysql", "mariadb":
		p.role, p.anywhere, p.takesNumbers = asData, true, true
		p.data, p.code = "-D -h -P -u -S", "-e --execute --init-command"
	case "mongo", "mongosh":
		p.role, p.anywhere, p.code, p.file = asData, true, "--eval", "-f --file"
	case "ed", "ex", "vi", "vim", "nvim", "gdb", "gnuplot", "dc", "emacs":
		p.role, p.anywhere, p.code, p.file = asData, true, "-c -e -ex --cmd --eval", "-S -x"
	case "ssh":
		p.role, p.skip, p.shell = asScript, 1, true
		p.data, p.file = "-B -b -c -D -E -e -i -L -l -m -O -p -Q -R -S -W -w", "-o -F -I -J"
	case "su", "runuser", "script":
		p.role, p.anywhere, p.shell = asData, true, true
		p.data, p.code, p.file = "-g -G -u -w", "-c --command --session-command", "-s --shell"
	case "watch", "wsl", "adb shell":
		p.role, p.shell, p.data = asScript, true, "-n -u --interval --distribution --user --cd"
		if name == "wsl" {
			p.data += " -d"
		}
	default:
		return program{}, false
	}
	return p, true
}

// launcher describes programs that start the command that follows their options.
func launcher(name string) (p program, ok bool) {
	p = program{role: asCommand}
	switch name {
	case "command", "builtin", "nohup", "setsid", "busybox", "unbuffer", "chronic", "start", "winpty",
		"poetry run", "pipenv run", "pipx run", "pdm run", "bundle exec", "npm exec", "pnpm exec", "pnpm dlx", "bunx":
	case "exec":
		p.data = "-a"
	case "env":
		p.data, p.code = "-u -C -a -P --unset --chdir --argv0", "-S --split-string"
	case "sudo", "doas", "pkexec":
		p.data = "-u -g -C -D -h -p -R -r -T -t -U --user --group --chdir --host --prompt --chroot --role --type"
	case "nice", "ionice":
		p.data = "-n -c --adjustment --class --classdata"
	case "stdbuf":
		p.data = "-i -o -e --input --output --error"
	case "time":
		p.data = "-f -o --format --output"
	case "strace", "ltrace":
		p.data, p.file = "-e -p -s -u -E -P", "-o"
	case "caffeinate", "xvfb-run", "unshare", "nsenter":
		p.data = "-t -w -s --target --server-args"
	case "sshpass":
		p.data = "-p -f -d -P"
	case "timeout", "gtimeout":
		p.skip, p.data = 1, "-s -k --signal --kill-after"
	case "chroot", "taskset", "chrt", "gosu", "su-exec":
		p.skip = 1
	case "flock":
		p.skip, p.shell, p.data, p.code = 1, true, "-w -E --timeout --wait", "-c --command"
	case "xargs":
		p.data = "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars"
	case "npx":
		p.code, p.file = "-c --call", "-p --package"
	case "uv run", "uvx":
		p.data, p.file = "-p --python --project --directory --extra --group", "--with --from --env-file"
	case "conda run", "mamba run", "micromamba run":
		p.data = "-n -p --name --prefix --cwd"
	case "docker exec", "podman exec":
		p.skip, p.data = 1, "-e -u -w --env --user --workdir --env-file"
	case "kubectl exec":
		p.skip, p.data = 1, "-c -n --container --namespace --context"
	default:
		return program{}, false
	}
	return p, true
}

// configurable describes programs that an option can make run a command or write
// a file, so that not even a quoted value may look like one.
func configurable(name string) (p program, ok bool) {
	p = program{anywhere: true}
	switch name {
	case "git":
		p.data, p.code = "-C -m --message", "--exec --upload-pack --receive-pack --config --config-env --exec-path"
		p.role, p.anywhere, p.file = asSubcommand, false, "-c"
	case "git subcommand":
		p.data, p.code = "-m --message", "--exec --upload-pack --receive-pack --config --extcmd --tree-filter"
	case "tar", "gtar", "bsdtar":
		p.data, p.code = "-f -C", "-I -F --to-command --use-compress-program --checkpoint-action --rsh-command --info-script"
	case "rsync":
		p.code = "-e --rsh --rsync-path"
	case "scp", "sftp":
		p.code = "-o -S -F -D -J"
	case "curl":
		p.data, p.file = "-d -H -o -u -X -A --data --data-raw --data-urlencode --json --header", "-K --config"
	case "wget":
		p.code = "-e --execute --use-askpass --config"
	case "make", "gmake":
		p.code, p.file = "-E --eval", "-f --file"
	case "sort":
		p.code = "--compress-program"
	case "rg":
		p.data, p.code = "-e -g --regexp --glob", "--pre --hostname-bin"
	case "zip":
		p.code = "-TT --unzip-command"
	case "man":
		p.code = "-P --pager"
	case "split":
		p.code = "--filter"
	default:
		return program{}, false
	}
	return p, true
}

// isCodeVariable reports whether a shell, the loader or a common program runs
// what a variable holds or names.
func isCodeVariable(name string) bool {
	return strings.HasPrefix(name, "LD_") || strings.HasPrefix(name, "DYLD_") || strings.HasPrefix(name, "GIT_CONFIG") ||
		listed(`PATH ENV BASH_ENV BASH_CMDS BASH_ALIASES PS0 PS1 PS2 PS4 PROMPT_COMMAND SHELL IFS
			RANDOM SRANDOM OPTIND SECONDS HISTCMD LINENO BASHPID MAILCHECK EDITOR VISUAL PAGER LESSOPEN
			NODE_OPTIONS NODE_PATH PYTHONPATH PYTHONHOME PYTHONSTARTUP PERL5OPT PERL5LIB RUBYOPT RUBYLIB JAVA_TOOL_OPTIONS
			GIT_SSH GIT_SSH_COMMAND GIT_EDITOR GIT_PAGER GIT_ASKPASS GIT_EXTERNAL_DIFF SSH_ASKPASS TAR_OPTIONS`, name)
}
