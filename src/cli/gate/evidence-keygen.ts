import { generateKey } from '../../signing/index.ts';
import { EXIT } from '../exit-codes.ts';
import { print, printableText, printJson } from '../terminal.ts';

export async function run(_args: string[], { out, json }: { out: string; json?: boolean }): Promise<number> {
  const keyId = generateKey(out);
  const message = `Wrote the key ${keyId.slice(0, 16)}. Keep ${out} secret and out of git, and give ${out}.pub to whoever verifies.`;
  await (json
    ? printJson({ keyId, privateKey: out, publicKey: `${out}.pub` })
    : print(printableText(message)));
  return EXIT.done;
}
