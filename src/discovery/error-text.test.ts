import { expect, test } from "vitest";
import { commonSentence, errorCodeOf } from "./error-text.js";

test.each([
  ["HTTP 404 for order 500", "404"],
  ["HTTP/1.1 503 Service Unavailable", "503"],
  ["Request failed with status code 500", "500"],
  ["404 Client Error: Not Found for url: https://shop.example/orders/7", "404"],
  ["Error code: 429 - {'error': {'message': 'Slow down'}}", "429"],
  ["429 Rate limit reached for gpt-4o", "429"],
  ["Client error '403 Forbidden' for url", "403"],
  ["The shop returned 502", "502"],
  ['{"error": {"code": 409, "message": "Taken"}}', "409"],
  ["[Errno 111] Connection refused", "111"],
  ["Command exited with code 137", "137"],
  ["Timed out after 500 ms", undefined],
  ["Order 404 is locked", undefined],
  ["Error: 450.20 does not add up", undefined],
  ["The zip code 94107 is not served", undefined],
])("the code in %j is %s", (error, code) => {
  expect(errorCodeOf(error)?.code).toBe(code);
});

test.each([
  [
    ["429 Rate limit reached for gpt-4o. Try in 2.1s.", "429 Rate limit reached for gpt-4o. Try in 340ms."],
    "429 Rate limit reached for gpt-4o. Try in …",
  ],
  [["Error: no seat 12 A on UA1", "Error: no seat 3 C on UA1"], "no seat … on UA1"],
  [["Error code: 429 - {'error': {'message': 'You can\\'t.', 'type': 'x'}}"], "Error code: 429 - You can't."],
  [['{\n "error": {\n "message": "No such order"}}'], "No such order"],
  [["Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'id'"], "KeyError: 'id'"],
  [["\u001b[31mTypeError: x is null\n    at run (a.js:1:2)"], "TypeError: x is null"],
])("%j have in common %j", (errors, sentence) => {
  expect(commonSentence(errors)).toBe(sentence);
});
