// Runs one function long enough for V8 to compile it.
function hotLoop(rounds) {
    let total = 0;
    for (let i = 0; i < rounds; i++) {
        total = (total * 31 + i) % 1000003;
    }
    return total;
}

for (let i = 0; i < 300; i++) {
    hotLoop(20000);
}
