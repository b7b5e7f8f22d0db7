// What goes with the prompt.

import type { Chip } from '../src/chat/messages';
import type { Image } from '../src/protocol';
import { Icon, IconButton } from './controls';
import { send } from './host';

const ICONS = { active: 'eye', file: 'file', comment: 'comment' };

export function readImage(file: File): Promise<Image> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.onload = () => {
      const url = reader.result as string;
      resolve({ mediaType: file.type, data: url.slice(url.indexOf(',') + 1) });
    };
    reader.readAsDataURL(file);
  });
}

interface Props {
  chips: Chip[];
  images: Image[];
  removeImage: (image: Image) => void;
}

export function Chips({ chips, images, removeImage }: Props) {
  if (chips.length + images.length === 0) return null;
  return (
    <ul class="chips" aria-label="Goes with the prompt">
      {chips.map(({ id, kind, label }) => (
        <li class="chip" key={id} title={kind === 'active' ? `In view: ${label}` : label}>
          <Icon name={ICONS[kind]} />
          <span class="clipped">{label}</span>
          <IconButton
            icon="close"
            label={`Remove ${label}`}
            onClick={() => send({ type: 'removeChip', id })}
          />
        </li>
      ))}
      {images.map((image, index) => (
        <li class="chip">
          <img alt="" src={`data:${image.mediaType};base64,${image.data}`} />
          <span>Image {index + 1}</span>
          <IconButton
            icon="close"
            label={`Remove image ${index + 1}`}
            onClick={() => removeImage(image)}
          />
        </li>
      ))}
    </ul>
  );
}
