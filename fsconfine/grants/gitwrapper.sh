# Git goes on when it cannot write a file: it moves HEAD and the index, and the next
# "commit -a" would commit that file's reversal. This takes such a command back, and fails it.
# The lines above set git (the real one), top (the checkout) and advice.

dir=. option= verb=
for word; do
	case $option in
	-C) case $word in /*) dir=$word ;; *) dir=$dir/$word ;; esac ;;
	'') case $word in
		-C | -c | --git-dir | --work-tree | --namespace) option=$word && continue ;;
		-*) ;;
		*) verb=$word && break ;;
		esac ;;
	esac
	option=
done
case $verb in
am | bisect | checkout | cherry-pick | merge | pull | read-tree | rebase | reset | restore | revert | stash | switch) ;;
'' | add | diff | log | rev-parse | show | status) exec "$git" "$@" ;;
*) "$git" -C "$dir" config "alias.$verb" >/dev/null 2>&1 || exec "$git" "$@" ;;
esac
[ "$("$git" -C "$dir" rev-parse --show-toplevel 2>/dev/null)" = "$top" ] && [ -z "$GIT_INDEX_FILE" ] || exec "$git" "$@"

own() { "$git" -C "$top" -c core.hooksPath=/dev/null -c core.quotePath=false -c core.safecrlf=false "$@"; }
# The index "files" holds the work tree as it was, unstaged changes included.
files() { (export GIT_INDEX_FILE="$saved/files" && own -c core.splitIndex=false "$@"); }
stashes() { own stash list --format='%H %gs'; }
unfinished='MERGE_HEAD MERGE_MODE MERGE_MSG MERGE_AUTOSTASH SQUASH_MSG CHERRY_PICK_HEAD REVERT_HEAD REBASE_HEAD ORIG_HEAD sequencer rebase-merge rebase-apply'

save() {
	for name in index $unfinished; do
		[ ! -e "$state/$name" ] || cp -pR "$state/$name" "$saved" || return
	done
	branch=$(own symbolic-ref -q HEAD) head=$(own rev-parse -q --verify HEAD)
	own for-each-ref --format='%(refname) %(objectname)' refs/heads >"$saved/branches" && stashes >"$saved/stashes" || return
	cp -p "$saved/index" "$saved/files" && files add -u && files ls-files -o --exclude-standard >"$saved/untracked" && has_files=1
	return 0
}

restore_files() {
	files diff-files --name-only -z | files checkout-index -f -z --stdin || return
	# Only a new file whose content git has is removed.
	files ls-files -o --exclude-standard | grep -vxFf "$saved/untracked" | while IFS= read -r name; do
		own cat-file -e "$(own hash-object -- "$name")" && rm -f "$top/$name"
	done
	if [ "$(stashes | wc -l)" -gt "$(wc -l <"$saved/stashes")" ]; then
		if own rev-parse -q --verify 'refs/stash^3'; then # its untracked files
			files read-tree 'refs/stash^3' && files ls-files -d -z | files checkout-index -z --stdin || return
		fi
		own stash drop -q
	fi
}

restore_refs() {
	now=$(own symbolic-ref -q HEAD)
	if [ -n "$branch" ]; then own symbolic-ref HEAD "$branch"; else own update-ref --no-deref HEAD "$head"; fi || return
	while read -r name commit; do
		if [ "$name" = "$branch" ] || [ "$name" = "$now" ]; then
			own update-ref -m 'taken back by the sandbox' "$name" "$commit" || return
		fi
	done <"$saved/branches"
	[ -z "$now" ] || cut -d' ' -f1 "$saved/branches" | grep -qxF "$now" || own branch -D "${now#refs/heads/}"
	stashes >"$saved/left"
	grep -vxFf "$saved/left" "$saved/stashes" | while read -r commit subject; do own stash store -m "$subject" "$commit"; done
}

restore() {
	for name in $unfinished; do
		rm -rf "${state:?}/$name"
		[ ! -e "$saved/$name" ] || cp -pR "$saved/$name" "$state"
	done
	cp -p "$saved/index" "$state/index.$$" && mv -f "$state/index.$$" "$state/index"
	staged=$?
	restore_refs && [ -n "$has_files" ] && restore_files && [ $staged = 0 ]
}

has_files=
state=$(own rev-parse --absolute-git-dir) && saved=$(mktemp -d) || exit
trap 'rm -rf "$saved"' EXIT
trap 'cat "$saved/errors" >&2; exit 143' HUP INT TERM
if ! save >"$saved/errors" 2>&1; then
	cat "$saved/errors" >&2
	echo "fatal: the sandbox cannot save git's state, so git $verb did not run" >&2
	exit 128
fi
LANGUAGE=en "$git" "$@" 2>"$saved/errors"
status=$?
cat "$saved/errors" >&2
grep -Eq '^(error|warning|fatal): (unable to (unlink|create (file|symlink))|cannot create directory at|failed to remove) .*: (Read-only file system|Permission denied|Operation not permitted)$' "$saved/errors" || exit $status
outcome='was taken back'
restore >/dev/null 2>&1 || outcome='was taken back only in part, so check git status'
echo "fatal: git $verb $outcome: $advice" >&2
exit 128
