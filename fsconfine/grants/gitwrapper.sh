# Git goes on when it cannot write a file: it moves HEAD and the index, and the next
# "commit -a" would commit that file's reversal. This refuses such a command where that can be
# foreseen, and otherwise takes it back. The lines above set git (the real one), top (the checkout) and advice, and
# define inside and outside, which run a command for the paths that can and that cannot be written.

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

own() {
	"$git" -C "$top" -c core.hooksPath=/dev/null -c core.quotePath=false -c core.safecrlf=false -c user.name=sandbox -c user.email=sandbox "$@"
}
# The index "files" holds the work tree as it was, unstaged changes included.
files() { (export GIT_INDEX_FILE="$saved/files" && own -c core.splitIndex=false "$@"); }
probe() { (export GIT_INDEX_FILE="$saved/probe" && own -c core.splitIndex=false "$@"); }
stashes() { own stash list --format='%H %gs'; }
unfinished='MERGE_HEAD MERGE_MODE MERGE_MSG MERGE_AUTOSTASH SQUASH_MSG CHERRY_PICK_HEAD REVERT_HEAD REBASE_HEAD ORIG_HEAD sequencer rebase-merge rebase-apply'

# foresee lists the files outside that a command would change. It knows only the plainest forms.
foresee() {
	while [ "$1" != "$verb" ]; do shift; done
	shift
	target= hard=
	while [ $# -gt 0 ]; do
		case $verb:$1 in
		*:-q | *:--quiet | *:--detach | merge:--ff-only | merge:--no-edit | stash:push | stash:-u) ;;
		reset:--hard) hard=1 ;;
		checkout:-[bB] | switch:-[cC] | stash:-m) [ $# -gt 1 ] && shift || return ;;
		*:-* | stash:*) return ;;
		*) [ -z "$target" ] && target=$(own rev-parse -q --verify "$1^{commit}") || return ;;
		esac
		shift
	done
	case $verb$hard in
	checkout | switch) from=HEAD ;;
	merge) from=HEAD && own merge-base --is-ancestor HEAD "$target" || return ;;
	reset1 | stash) from= ;;
	*) return ;;
	esac
	[ "$(own config --bool core.sparseCheckout)" = true ] || outside own diff --name-only --no-renames --ignore-submodules $from "${target:-HEAD}"
}

save() {
	for name in index $unfinished; do
		[ ! -e "$state/$name" ] || cp -pR "$state/$name" "$saved" || return
	done
	branch=$(own symbolic-ref -q HEAD) head=$(own rev-parse -q --verify HEAD)
	own for-each-ref --format='%(refname) %(objectname)' refs/heads >"$saved/branches" && stashes >"$saved/stashes" || return
	cp -p "$saved/index" "$saved/files" && inside files diff-files --name-only >"$saved/names" && files update-index --remove --stdin <"$saved/names" &&
		inside files ls-files -o --exclude-standard >"$saved/untracked" && has_files=1
	return 0
}

# take_back puts the files named on its input back as they were. It leaves those whose content git has not stored,
# since someone else wrote them. What it replaces stays in a commit, as that too may be someone else's.
take_back() {
	cp -p "$saved/files" "$saved/probe" && probe update-index --add --remove --replace --info-only --stdin &&
		probe diff-index --cached --no-renames --ignore-submodules "$before" >"$saved/changes" || return
	cut -d' ' -f4 "$saved/changes" | own cat-file --batch-check='%(objecttype)' | paste - "$saved/changes" >"$saved/judged"
	grep -E '^(blob|0+ missing)' "$saved/judged" | cut -f3 | files update-index --add --remove --replace --stdin || return
	grep -Ev '^(blob|0+ missing)' "$saved/judged" | grep -v ':000000 ' | cut -f3 >>"$saved/edited"
	after=$(files write-tree) && kept=$(own commit-tree --no-gpg-sign -m "what git $verb left" $kept "$after") &&
		own update-ref --create-reflog TAKEN_BACK "$kept" && kept="-p $kept" && files read-tree -m -u "$after" "$before"
}

restore_files() {
	files ls-files -u | cut -f2 | files update-index --force-remove --stdin && before=$(files write-tree) || return
	kept=$(own rev-parse -q --verify HEAD | sed 's/^/-p /'; own rev-parse -q --verify refs/stash | sed 's/^/-p /')
	{
		inside files diff-files --name-only
		inside own diff-index --cached --name-only --no-renames --diff-filter=A "$before" | grep -vxFf "$saved/untracked"
	} | sort -u >"$saved/names"
	take_back <"$saved/names" || return
	inside files ls-files -o --exclude-standard | grep -vxFf "$saved/untracked" >"$saved/names" # by the ignore rules that are back now
	[ ! -s "$saved/names" ] || take_back <"$saved/names" || return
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
	[ -n "$has_files" ] && restore_files
	whole=$?
	for name in $unfinished; do
		rm -rf "${state:?}/$name"
		[ ! -e "$saved/$name" ] || cp -pR "$saved/$name" "$state"
	done
	cp -p "$saved/index" "$state/index.$$" && mv -f "$state/index.$$" "$state/index" || whole=1
	restore_refs && [ $whole = 0 ]
}

blocked=$(foresee "$@" 2>/dev/null | head -n 1)
if [ -n "$blocked" ]; then
	echo "fatal: git $verb would change $blocked, and did not run: $advice" >&2
	exit 128
fi
has_files= kept=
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
[ ! -s "$saved/edited" ] || sort -u "$saved/edited" | sed 's/^/warning: edited meanwhile, and left as it is: /' >&2
[ -z "$kept" ] || echo "hint: the files that were taken back are kept; see git log TAKEN_BACK" >&2
echo "fatal: git $verb $outcome: $advice" >&2
exit 128
