import { findNodeAtLocation, getNodePath, type JSONPath, type Node } from 'jsonc-parser';
import { JsoncDocument } from './jsonc.ts';
import { ObjectText } from './object-text.ts';

// Edits that change no other character of a document. Each returns a new document, since the offsets change.

const withText = ({ file }: JsoncDocument, text: string): JsoncDocument => new JsoncDocument(file, text);

/** Adds an item to the list at `path`. The list, and the objects above it, are created if they are missing. */
export function appendItem(document: JsoncDocument, path: string[], item: unknown): JsoncDocument {
  let [parent, name, value] = [path, '', item];
  let node = findNodeAtLocation(document.root, parent);
  while (!node) {
    value = parent === path ? [value] : { [name]: value };
    [parent, name] = [parent.slice(0, -1), parent.at(-1) ?? ''];
    node = findNodeAtLocation(document.root, parent);
  }
  return withText(document, new ObjectText({ document, node }).withNewMember(name, value));
}

function memberAt(document: JsoncDocument, value: Node) {
  const member = value.parent?.type === 'property' ? value.parent : value;
  const node = member.parent ?? document.root;
  return { container: new ObjectText({ document, node }), index: node.children?.indexOf(member) ?? 0 };
}

export function replaceValue(document: JsoncDocument, node: Node, value: unknown): JsoncDocument {
  const { container, index } = memberAt(document, node);
  const members = container.members.map((member, at) =>
    at === index ? { ...member, rest: container.createMember(member.name, value, member).rest } : member,
  );
  return withText(document, container.withMembers(members));
}

/** Whether a list or an object has nothing in it, and no comment between its key and its comma. */
function isBare(document: JsoncDocument, node: Node): boolean {
  const { container, index } = memberAt(document, node);
  return /^[\s:[\]{}]*$/.test(container.members[index]?.rest ?? '') && node.children?.length === 0;
}

/** Removes a value, and each list or object above it that is left with nothing in it, not even a comment. */
export function removeValue(document: JsoncDocument, node: Node): JsoncDocument {
  const { container, index } = memberAt(document, node);
  const parent: JSONPath = getNodePath(node).slice(0, -1);
  const edited = withText(document, container.withoutMember(index));
  const rest = findNodeAtLocation(edited.root, parent);
  return rest?.parent && isBare(edited, rest) ? removeValue(edited, rest) : edited;
}
