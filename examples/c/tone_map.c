/* Tone mapping by histogram equalisation, on the GPU if there is one.
 *
 * The picture is a dim room with a sunlit window: more contrast than a screen can
 * show. The minimum and maximum of its log luminance give a histogram's range, and
 * a scan of the histogram gives the curve that shares the greys out among the pixels.
 *
 * Usage: tone_map [BEFORE.ppm AFTER.ppm] */
#include <cuatom.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 960, HEIGHT = 600, PIXELS = WIDTH * HEIGHT, BINS = 1024 };

typedef struct colour {
    double red, green, blue;
} colour;

static colour scaled(colour c, double factor) {
    return (colour){c.red * factor, c.green * factor, c.blue * factor};
}

static double luminance(colour c) {
    return 0.2126 * c.red + 0.7152 * c.green + 0.0722 * c.blue;
}

/* ---- The scene, in candelas a square metre; x runs right from the middle, y down ---- */

static colour outdoors(double x, double y) {
    const double far_ridge = 0.34 + 0.03 * sin(14 * x) + 0.012 * sin(37 * x + 1);
    const double near_ridge = 0.43 + 0.035 * sin(9 * x + 2) + 0.004 * sin(83 * x);
    if (y > near_ridge)
        return scaled((colour){0.45, 1, 0.25}, 150 + 4000 * (y - near_ridge));
    if (y > far_ridge)
        return scaled((colour){0.6, 0.85, 1.2}, 900 + 6000 * (y - far_ridge));
    const double from_sun = hypot(x - 0.16, y - 0.19);
    const double glare = from_sun < 0.025 ? 2e5 : 12 / (from_sun * from_sun);
    const double sky = 1500 + 7000 * y;
    return (colour){0.5 * sky + glare, 0.85 * sky + 0.9 * glare, 1.8 * sky + 0.6 * glare};
}

static bool in_window(double x, double y) {
    return fabs(x) < 0.33 && fabs(x) > 0.008 && fabs(y - 0.31) < 0.22 && fabs(y - 0.29) > 0.006;
}

static colour wall(double x, double y) {
    const int course = (int)(y * 24);
    const double along = x * 9 + 0.5 * course + 20;
    const bool mortar = y * 24 - course < 0.12 || along - floor(along) < 0.045;
    const double light = 0.06 / (0.02 + pow(hypot(0.7 * x, y - 0.31), 3));
    if (mortar)
        return scaled((colour){1.2, 1.15, 1.05}, 1.6 * light);
    return scaled((colour){1.4, 0.7, 0.5}, light * (1 + 0.25 * sin(7.3 * floor(along) * course)));
}

static colour tiled_floor(double x, double y) {
    const double depth = 0.33 / (y - 0.35), across = x * depth;
    const bool pale = ((int)floor(7 * across) + (int)floor(14 * depth)) % 2 != 0;
    const bool sunlit = in_window(across * 1.3 + 0.6 * (1 - depth), 0.53 - 1.3 * (0.93 - depth));
    const double light = sunlit ? 120 * depth : 0.1 / (0.05 + across * across);
    return scaled(pale ? (colour){1.1, 1, 0.8} : (colour){0.25, 0.3, 0.4}, light);
}

static colour scene(int pixel) {
    const int row = pixel / WIDTH;
    const double x = (pixel % WIDTH - 0.5 * WIDTH) / HEIGHT, y = (double)row / HEIGHT;
    if (in_window(x, y))
        return outdoors(x, y);
    return y < 0.68 ? wall(x, y) : tiled_floor(x, y);
}

/* ---- The tone curve ---- */

typedef struct tone_curve {
    float lo, hi;             /* log10 of luminance */
    int64_t darker[BINS + 1]; /* the pixels below each edge */
} tone_curve;

static void check(cuatom_status status) {
    if (status != CUATOM_SUCCESS) {
        fprintf(stderr, "tone_map: %s\n", cuatom_error_message());
        exit(EXIT_FAILURE);
    }
}

/* The pixels and the histogram stay where they are; only the curve comes back. */
static void find_curve(const float *log_luminance, tone_curve *curve) {
    void *counts = NULL;
    check(cuatom_allocate(NULL, CUATOM_MEMORY_AUTO, BINS * sizeof(int64_t), &counts));
    check(cuatom_min_f32(NULL, log_luminance, PIXELS, &curve->lo));
    check(cuatom_max_f32(NULL, log_luminance, PIXELS, &curve->hi));
    check(cuatom_histogram_f32(NULL, log_luminance, PIXELS, curve->lo, curve->hi, BINS, counts));
    check(cuatom_exclusive_scan_i64(NULL, counts, BINS, counts, &curve->darker[BINS]));
    check(cuatom_copy(NULL, curve->darker, counts, BINS * sizeof(int64_t)));
    check(cuatom_free(NULL, counts));
}

/* The share of the pixels that are darker, from 0 to 1. */
static double rank_of(const tone_curve *curve, float log_luminance) {
    const double place = BINS * ((double)log_luminance - curve->lo) / (curve->hi - curve->lo);
    const int bin = place < BINS ? (int)place : BINS - 1;
    const double inside = (double)(curve->darker[bin + 1] - curve->darker[bin]);
    return ((double)curve->darker[bin] + (place - bin) * inside) / PIXELS;
}

/* ---- Pictures ---- */

static const double screen_gamma = 2.2;

static void expose(unsigned char rgb[3], colour c) {
    const double channels[] = {c.red, c.green, c.blue};
    for (int k = 0; k < 3; k++)
        rgb[k] = (unsigned char)lround(255 * pow(fmin(channels[k], 1), 1 / screen_gamma));
}

static void write_picture(const char *path, const void *rgb) {
    FILE *file = fopen(path, "wb");
    if (!file || fprintf(file, "P6\n%d %d\n255\n", WIDTH, HEIGHT) < 0 ||
        fwrite(rgb, 3, PIXELS, file) != PIXELS || fclose(file) != 0) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    printf("Wrote %s\n", path);
}

int main(int argc, char **argv) {
    static float log_luminance[PIXELS];
    static unsigned char before[PIXELS][3], after[PIXELS][3];
    static tone_curve curve;
    if (argc != 1 && argc != 3) {
        fprintf(stderr, "Usage: tone_map [BEFORE.ppm AFTER.ppm]\n");
        return EXIT_FAILURE;
    }
    for (int i = 0; i < PIXELS; i++)
        log_luminance[i] = (float)log10(luminance(scene(i)));

    void *pixels = NULL;
    int device = CUATOM_CPU;
    char name[128];
    check(cuatom_allocate(NULL, CUATOM_MEMORY_AUTO, sizeof log_luminance, &pixels));
    check(cuatom_copy(NULL, pixels, log_luminance, sizeof log_luminance));
    check(cuatom_device_of(NULL, pixels, &device));
    check(cuatom_device_name(device, name, sizeof name));
    find_curve(pixels, &curve);
    check(cuatom_free(NULL, pixels));

    const double white = 5000; /* a camera's exposure for the sky */
    int dark = 0;
    for (int i = 0; i < PIXELS; i++) {
        const colour c = scene(i);
        const double grey = rank_of(&curve, log_luminance[i]);
        expose(before[i], scaled(c, 1 / white));
        expose(after[i], scaled(c, pow(grey, screen_gamma) / luminance(c)));
        dark += grey < 0.5;
    }
    printf("Ran on %s\n", name);
    printf("Luminance spans %.1f decades, from %.3g to %.3g\n", curve.hi - curve.lo,
           pow(10, curve.lo), pow(10, curve.hi));
    printf("After mapping, %.1f%% of the pixels are below mid-grey\n", 100.0 * dark / PIXELS);
    write_picture(argc == 3 ? argv[1] : "tone_map_before.ppm", before);
    write_picture(argc == 3 ? argv[2] : "tone_map_after.ppm", after);

    /* Equalising counts every pixel, and puts half of them on each side of mid-grey. */
    const bool equalised = curve.darker[BINS] == PIXELS && abs(2 * dark - PIXELS) < PIXELS / 100;
    return equalised ? EXIT_SUCCESS : EXIT_FAILURE;
}
