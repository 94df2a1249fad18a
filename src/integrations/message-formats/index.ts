export {
  attachmentText,
  isFetched,
  kindOfPart,
  placeholderFor,
  printable,
  tableOf,
  unseenInAttachment,
  unseenInPart,
  withoutCacheMarkers,
} from './content-parts.ts';
export { groupBlocks } from './group-blocks.ts';
export { type Node, nodeAt, nodesAt, ShapeError, textAt } from './wire-node.ts';
