#!/bin/sh
# A redis server under its own clients. Each answer goes to a file in results/.
set -eu
mkdir results
ask() {
    redis-cli -s redis.sock "$@"
}
wait_for() {
    until ask info persistence 2>/dev/null | grep -q "^$1"; do sleep 0.1; done
}
expect() {
    echo "$3" >"results/$1"
    [ "$2" = "$3" ] || { echo "$1 is $3, not $2" >&2 && failed=1; }
}
failed=0

redis-server --port 0 --unixsocket redis.sock --io-threads 2 --appendonly yes --save '' \
    --enable-debug-command local &
server=$!
wait_for loading:0

redis-benchmark -s redis.sock -q -n 20000 -c 16 --threads 2 incr visits
expect visits 20000 "$(ask get visits)"
seq 20000 | awk '{ printf "set key:%d %d\r\nzadd ranks %d m%d\r\n", $1, $1 * 3, $1, $1 }' | ask --pipe
expect rank 12344 "$(ask zrank ranks m12345)"
sum='local sum = 0 for i = 1, 20000 do sum = sum + redis.call("get", "key:" .. i) end return sum'
expect script 600030000 "$(ask eval "$sum" 0)"

ask blpop queue 0 >results/blocked &
ask rpush queue job
wait $!
expect time-out '' "$(ask blpop queue 0.2)"

# Both of these fork.
digest=$(ask debug digest)
ask bgsave
wait_for rdb_bgsave_in_progress:0
ask bgrewriteaof
wait_for aof_rewrite_in_progress:0
ask debug reload nosave
expect snapshot "$digest" "$(ask debug digest)"
ask debug loadaof
expect journal "$digest" "$(ask debug digest)"

ask flushall async
kill -TERM "$server"
wait "$server"
exit "$failed"
