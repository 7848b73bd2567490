// Calls a function of an instrumented module in Node, and prints the profile.
// Usage: node profile.mjs MODULE FUNCTION [ARG...] > app.profile     (write an i64 as 5n)
import { readFileSync } from "node:fs";

const [file, name, ...words] = process.argv.slice(2);
const { instance } = await WebAssembly.instantiate(readFileSync(file), {});

let ending = "";
try {
  instance.exports[name](...words.map((word) => (word.endsWith("n") ? BigInt(word.slice(0, -1)) : Number(word))));
} catch (error) {
  ending = `\npartial: ${error.message ?? "an exception was not caught"}`;
}

const word = instance.exports.irlens_profile;
console.log(Array.from({ length: Number(word(0)) }, (_, position) => word(position)).join("\n") + ending);
