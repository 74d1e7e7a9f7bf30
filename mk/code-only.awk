# Prints C with no comments, and with one blank for each run of blanks outside strings.
# Only a preprocessor directive keeps the end of its line.
function put(code) {
    gsub(/[ \t\r]+/, " ", code)
    if (after_blank)
        sub(/^ /, "", code)
    if (code != "") {
        printf "%s", code
        after_blank = code ~ / $/
    }
}

{
    rest = $0
    in_directive = in_directive || (!in_comment && rest ~ /^[ \t]*#/)
    continued = sub(/\\\r?$/, "", rest)
    while (rest != "") {
        if (in_comment) {
            end = index(rest, "*/")
            in_comment = !end
            rest = end ? substr(rest, end + 2) : ""
        } else if (match(rest, /\/\*|\/\/|"([^"\\]|\\.)*"|'([^'\\]|\\.)*'/)) {
            token = substr(rest, RSTART, RLENGTH)
            before = substr(rest, 1, RSTART - 1)
            rest = token == "//" ? "" : substr(rest, RSTART + RLENGTH)
            in_comment = token == "/*"
            put(token ~ /^\// ? before " " : before)
            if (token !~ /^\//) {
                printf "%s", token
                after_blank = 0
            }
        } else {
            put(rest)
            rest = ""
        }
    }
    put(" ")
    if (in_directive && !continued && !in_comment) {
        print ""
        in_directive = 0
    }
}
