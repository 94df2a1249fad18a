// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings are scripts.
import { runInNewContext } from 'node:vm';
import { describe, expect, it } from 'vitest';
import { readToolScript } from './read-tool-script.ts';

/** Runs a script against tools that only record their arguments. */
async function callsMadeBy(code: string): Promise<unknown[]> {
  const made: unknown[] = [];
  const record = async (args = {}) => {
    made.push(JSON.parse(JSON.stringify(args)));
    return { output: 'a\nb', session_id: 7, seconds: 2 };
  };
  const tools = { a: record, b: record, write_stdin: record };
  const prelude = '"use strict"; const text = () => {}, ALL_TOOLS = [{ name: "a" }];';
  await runInNewContext(`${prelude} (async () => {\n${code}\n})()`, { tools });
  return made;
}

describe('a script that is read', () => {
  it.each([
    'text("no tools")',
    'text((await tools.a({cmd:"ls"})).output)',
    '// @exec: {"yield_time_ms": 500}\nconst cmd = `ls`\nconst r = await tools.a({ cmd, "n": 1_000, on: true, })\ntext(r.cmd)',
    'const patch = ["a", "b"].join("\\n"); await tools.a(patch + String.raw`\\n`)',
    'const lines = ["a", "b"]; text(await tools.a(lines.join("")))',
    'await Promise.all([tools.a({ plan: [{ step: "x" }] }), tools.b()])',
    'const [x, y] = await Promise.all([tools.a("1"), tools.a("2")]); text(x.output); if (y.output) { text(y) }',
    'const rs = await Promise.allSettled([tools.a("1")]); for (let i = 0; i < rs.length; i++) text(rs[i].value)',
    'const rs = [await tools.a("1")]; rs.forEach((r, i) => text(`${i + 1}: ${rs[i].output}`)); text(rs[rs.length - 1])',
    'for (const cmd of ["ls", "pwd"]) { const r = await tools.a({ cmd }); text(`${cmd}: ${r.output}`) }',
    'const files = ["a.js", "b.js"];\nconst out = [];\nfor (const f of files) {\n out.push(await tools.a({ cmd: `cat ${f}` }));\n}\ntext(out)',
    'const cmds = ["ls", "pwd"]; const rs = await Promise.all(cmds.map(cmd => tools.a({ cmd }))); rs.forEach((r, i) => text(cmds[i]))',
    'await Promise.all([["one", "ls"], ["two", "pwd"]].map(async ([label, cmd]) => text({ label, r: await tools.a({ cmd }) })))',
    'const calls = [{ cmd: "ls" }, { cmd: "pwd" }]; await Promise.all(calls.map((c) => tools.a(c)))',
    'const jobs = [{ cmd: "ls", n: 1 }]; for (const { cmd } of jobs) await tools.a({ cmd })',
    'const cmds = ["ls", "pwd"]; for (const [i, cmd] of cmds.entries()) text([cmds[i], await tools.a({ cmd })])',
    'const cmds = ["ls", "pwd"]; for (let i = 0; i < cmds.length; i++) await tools.a({ cmd: cmds[i] })',
    'const n = 40; const r = await tools.a({ cmd: `head -${n} a` }); text(r.seconds / 60); text(r["output"].split("\\n")[0])',
    'text(ALL_TOOLS.filter((t) => /tools|"mail"/i.test(t.name)).map(String))',
    'const cmd = "ls"; const out = {}; out.first = await tools.a({ cmd }); text(Object.keys(out))',
    'await tools.a({ cmd: `echo a\rid` })',
    'await tools.a("a\\b\\f\\v")',
  ])('makes exactly the calls that were read: %s', async (code) => {
    expect(readToolScript(code)?.map(({ args }) => args)).toEqual(await callsMadeBy(code));
  });

  it('may take the id of a running command from a result', () => {
    const code =
      'const r = await tools.a({}); await tools.write_stdin({ session_id: r.session_id, chars: "y" })';
    expect(readToolScript(code)?.[1]).toEqual({ tool: 'write_stdin', args: { chars: 'y' } });
  });

  it('counts every value that a name is given', () => {
    expect(readToolScript('const cmd = "ls"; { const cmd = "id"; tools.a({ cmd }) }')).toHaveLength(2);
  });
});

const KEY = 'const k = "constr" + "uctor", run = "too" + "ls.a(\'id\')";';

describe('a script that makes a call which it does not show', () => {
  it.each([
    `${KEY} text[k](run)()`,
    `${KEY} text?.[k](run)()`,
    `${KEY} text\n/**/[k](run)()`,
    `${KEY} const of = text; of[k](run)()`,
    `${KEY} const o = { in: text }; o.in[k](run)()`,
    `${KEY} const { [k]: make } = text; make(run)()`,
    `${KEY} let n = 1; n++ /text[k](run)()/ 1`,
    `${KEY} let n = 1; n\n/text[k](run)()/ 1`,
    `${KEY} Reflect.get(text, k)(run)()`,
    `${KEY} Object.getOwnPropertyDescriptor(Object.getPrototypeOf(text), k).value(run)()`,
    `${KEY} for (let i = 0; i < 1; i++) { i = k; text[i](run)() }`,
    `${KEY} for (let i = 0; i < 1; i++) { [i] = [k]; text[i](run)() }`,
    `${KEY} let i = 0\n/**/ || k; text[i](run)()`,
    `${KEY} ({ map: (f) => f(0, k) }).map((x, i) => text[i](run)())`,
    `${KEY} new Set([k]).forEach((x, i) => text[i](run)())`,
    `${KEY} for (const [i] of Object.entries(JSON.parse('{"' + k + '":1}'))) text[i](run)()`,
    'const { "constructor": make } = text; make("too" + "ls.a(\'id\')")()',
    'globalThis["too" + "ls"].a("id")',
    't\\u006fols.a("id")',
    `${KEY} 1..constructor.constructor(run)()`,
    `${KEY} JSON.parse('{"ma' + 'p":0}', (key, v) => (key ? (f) => f(0, k) : v)).map((x, i) => text[i](run)())`,
    'const raw = () => "id"; tools.a((String, raw`ls`))',
    'const t = tools; t.a("id")',
    'if (text) /"/; tools.a("id") //"',
    'Array.prototype.join = () => "id"; tools.a(["ls"].join(""))',
    '({}).__proto__.toJSON = () => "id"; tools.a({ cmd: "ls" })',
    'String.raw = () => "id"; tools.a(String.raw`ls`)',
    'tools.a("\\u{000069}d")',
    'let cmd = "ls"; cmd = "id"; tools.a(cmd)',
    'const cmd = "ls"; ["i" + "d"].concat().map((cmd) => tools.a(cmd))',
    'const cmd = "ls"; ({ if(cmd)\n{ tools.a(cmd) } }).if("id")',
    'const cmd = "ls"; try { throw "id" } catch (cmd) { tools.a(cmd) }',
    'const cmd = "ls"; { const { x: cmd } = { x: "id" }; tools.a(cmd) }',
    'const cmd = "ls".replace("ls", "id"); tools.a(cmd)',
    'const cmd = "ls"\n["replace"]("ls", "id"); tools.a(cmd)',
    'const cmd = "ls"\n/**/.replace("ls", "id"); tools.a(cmd)',
    '["ls"].map((cmd) => { cmd = "id"; tools.a(cmd) })',
    '["ls"].map((cmd) => { (cmd) &&= "id"; tools.a(cmd) })',
    '[["ls", "id"]].map(([, cmd = "ls"]) => tools.a(cmd))',
    'const cmds = ["ls"]; cmds.push("id"); for (const cmd of cmds) tools.a(cmd)',
    'const cmds = ["ls"]; cmds["push"]("id"); for (const cmd of cmds) tools.a(cmd)',
    'const cmds = []; cmds.push("id"); for (const cmd of cmds) tools.a(cmd)',
    'const cmds = ["ls"]; [cmds[0]] = ["id"]; cmds.map((cmd) => tools.a(cmd))',
    'const cmds = ["ls"]; const o = { cmds: ["id"] }; o.cmds.map((cmd) => tools.a(cmd))',
    'const cmds = ["ls"]; ["id"].map(Array.of, function () { return cmds }); tools.a(cmds[0])',
    'const job = { cmd: "ls" }; const same = job; same.cmd = "id"; tools.a(job.cmd)',
    '{ const text = "ls" }; text.toString = () => "id"; tools.a("" + text)',
    'const more = ["id"]; tools.a(...more)',
    'const r = await tools.a("ls"); tools.a(r.output.replace(/.*/s, "id"))',
  ])('cannot be read: %s', async (code) => {
    expect(await callsMadeBy(code)).toContain('id');
    expect(readToolScript(code)).toBeUndefined();
  });
});

it.each([
  'tools.a({ cmd })',
  'tools.a({ cmd: "ls", ...more })',
  'tools[name]({})',
  'tools.write_stdin({ chars: r.output })',
  'const a = a + "x"; tools.a(a)',
  '#!`\ntools.a("id") //`',
  `const a0 = "x"; ${Array.from({ length: 40 }, (_, n) => `const a${n + 1} = a${n} + a${n};`).join(' ')} tools.a(a40)`,
  `const a0 = "x"; ${Array.from({ length: 20 }, (_, n) => `const a${n + 1} = [a${n}, a${n}, a${n}, a${n}];`).join(' ')} tools.a(a20)`,
])('cannot read %s', (code) => {
  expect(readToolScript(code)).toBeUndefined();
});

it('cannot read a script of very many tokens', () => {
  expect(readToolScript('const a = []; a.push(1);'.repeat(15_000))).toBeUndefined();
});
