//! A page's images in their places. Scanners store a page turned, in strips or in layers.

use hayro_interpret::kurbo::{Affine, Point, Rect};
use hayro_interpret::{Image, ImageData, LumaData, Paint};
use image::{DynamicImage, GenericImageView, GrayImage, Rgb, RgbImage};

use crate::picture::{LONGEST_SIDE, Picture, over};

/// 216 to the inch.
const MOST_PIXELS_PER_POINT: f64 = 3.0;

pub struct Canvas {
    pixels: RgbImage,
    from_page: Affine,
    is_painted: bool,
}

impl Canvas {
    pub fn new((width, height): (f32, f32)) -> Self {
        let longest = f64::from(width.max(height));
        let scale = (f64::from(LONGEST_SIDE) / longest).min(MOST_PIXELS_PER_POINT);
        let side = |points: f32| ((f64::from(points) * scale) as u32).max(1);
        let pixels = RgbImage::from_pixel(side(width), side(height), Rgb([255; 3]));
        Self { pixels, from_page: Affine::scale(scale), is_painted: false }
    }

    pub fn paint(&mut self, image: &Image<'_, '_>, to_page: Affine) {
        let whole = Affine::scale_non_uniform(image.width().into(), image.height().into());
        let place = self.from_page * to_page * whole;
        match image {
            Image::Raster(image) => image.with_rgba(
                |colours, alpha| {
                    let colours = match colours {
                        ImageData::Luma(luma) => gray(luma),
                        ImageData::Rgb(rgb) => {
                            RgbImage::from_raw(rgb.width, rgb.height, rgb.data).map(Into::into)
                        }
                    };
                    self.lay(place, colours, alpha.and_then(gray));
                },
                None,
            ),
            Image::Stencil(image) => image.with_stencil(
                |alpha, paint| {
                    let [ink @ .., _] = match paint {
                        Paint::Color(colour) => colour.to_rgba().to_rgba8(),
                        Paint::Pattern(_) => [0; 4],
                    };
                    self.lay(place, Some(RgbImage::from_pixel(1, 1, Rgb(ink)).into()), gray(alpha));
                },
                None,
            ),
        }
    }

    pub fn finish(self) -> Option<Picture> {
        self.is_painted.then(|| Picture::from_pixels(self.pixels).ok())?
    }

    /// `place` takes the unit square to the image's place on the canvas.
    fn lay(&mut self, place: Affine, colours: Option<DynamicImage>, alpha: Option<DynamicImage>) {
        let [a, b, c, d, ..] = place.as_coeffs();
        // Thin strokes would fall between the samples.
        let shrink = |image: DynamicImage| {
            let side = |own: u32, shown: f64| own.min(shown.ceil() as u32).max(1);
            image.thumbnail_exact(side(image.width(), a.hypot(b)), side(image.height(), c.hypot(d)))
        };
        let (Some(colours), alpha) = (colours.map(shrink), alpha.map(shrink)) else { return };
        let unit = Rect::new(0.0, 0.0, 1.0, 1.0);
        let (area, to_unit) = (place.transform_rect_bbox(unit).expand(), place.inverse());
        for y in area.y0 as u32..self.pixels.height().min(area.y1 as u32) {
            for x in area.x0 as u32..self.pixels.width().min(area.x1 as u32) {
                let at = to_unit * Point::new(f64::from(x) + 0.5, f64::from(y) + 0.5);
                if unit.contains(at) {
                    let mut colour = sample(&colours, at);
                    colour[3] = alpha.as_ref().map_or(255, |alpha| sample(alpha, at)[0]);
                    self.pixels[(x, y)] = over(colour, self.pixels[(x, y)]);
                }
            }
        }
        self.is_painted = true;
    }
}

fn gray(LumaData { width, height, data, .. }: LumaData) -> Option<DynamicImage> {
    GrayImage::from_raw(width, height, data).map(Into::into)
}

fn sample(image: &DynamicImage, at: Point) -> [u8; 4] {
    let index = |share: f64, side: u32| ((share * f64::from(side)) as u32).min(side - 1);
    image.get_pixel(index(at.x, image.width()), index(at.y, image.height())).0
}
