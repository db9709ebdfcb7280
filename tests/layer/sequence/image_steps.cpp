// Steps with images. The layer forwards these calls, but must order them with the work that it
// holds.
#include "layer/sequence/player.hpp"

namespace layer_test {
namespace {

constexpr std::size_t image_side = 16;
constexpr std::size_t pixels = image_side * image_side;
constexpr std::array<std::size_t, 3> image_origin{};
constexpr std::array<std::size_t, 3> image_region{image_side, image_side, 1};
constexpr cl_image_format four_bytes{CL_RGBA, CL_UNSIGNED_INT8};

void launch_with_image(Player& player, Queue& queue, const Buffer& image, const Buffer& buffer,
                       bool paints) {
    const Api& cl = player.cl;
    const char* name = paints ? "paint" : "sample";
    cl_kernel kernel = player.kept_kernel(*queue.context, Origin::Images, name).handle;
    set_arguments(cl, kernel, image.handle, buffer.handle);
    cl_sampler sampler = created(cl.clCreateSampler, queue.context->handle, CL_FALSE,
                                 CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
    if (!paints) {
        must(cl.clSetKernelArg(kernel, 2, sizeof(cl_sampler), &sampler));
    }
    launch_as_set(player, queue, kernel, fmt::format("{}(image, {})", name, buffer.name),
                  {image.use(paints), buffer.use(!paints)});
    player.order.await(image.use(true)); // PoCL 3 does not keep a sampler for its launches.
    player.order.open_all_gates();
    must(cl.clReleaseSampler(sampler));
}

Request any_image_transfer(Player& player, const Buffer& image, const Buffer& buffer) {
    const Api& cl = player.cl;
    const HostSpan host = player.any_host_span(pixels, true);
    const std::size_t* origin = image_origin.data();
    const std::size_t* region = image_region.data();
    switch (player.script.below(4)) {
    case 0:
        return {"copy the image to " + buffer.name,
                {image.use(false), buffer.use(true)},
                calling(cl.clEnqueueCopyImageToBuffer, image.handle, buffer.handle, origin, region,
                        16)};
    case 1:
        return {"copy to the image from " + buffer.name,
                {image.use(true), buffer.use(false)},
                calling(cl.clEnqueueCopyBufferToImage, buffer.handle, image.handle, 16, origin,
                        region)};
    case 2:
        return {"read the image into " + host.name,
                {image.use(false), host.use(true)},
                calling(cl.clEnqueueReadImage, image.handle, CL_FALSE, origin, region, 0, 0,
                        host.words.data())};
    default:
        return {"write the image from " + host.name,
                {image.use(true), host.use(false)},
                calling(cl.clEnqueueWriteImage, image.handle, CL_FALSE, origin, region, 0, 0,
                        host.words.data())};
    }
}

void image_step(Player& player) {
    Context& context = *player.any_queue().context;
    if (!context.has_images) {
        return;
    }
    // The record only tells this image's uses from others. The player must not take it for a
    // buffer.
    Buffer image = player.new_record(context, pixels);
    std::array<Word, pixels> first{};
    player.script.scribble(first);
    cl_image_desc shape{};
    shape.image_type = CL_MEM_OBJECT_IMAGE2D;
    shape.image_width = shape.image_height = image_side;
    image.handle = created(player.cl.clCreateImage, context.handle, CL_MEM_COPY_HOST_PTR,
                           &four_bytes, &shape, first.data());
    for (int turn = 0; turn < 5; ++turn) {
        Queue& queue = player.any_queue();
        launch_some(player, queue);
        if (queue.context != &context) {
            continue;
        }
        // PoCL 3 crashes on a copy from a sub-buffer to an image.
        const Buffer& buffer = player.any_buffer(context, Need::Parent);
        if (player.script.one_in(3)) {
            launch_with_image(player, queue, image, buffer, player.script.one_in(2));
        } else {
            player.order.enqueue(queue, any_image_transfer(player, image, buffer));
        }
    }
    player.release(image);
}

/// An image that is made from a buffer shares its memory.
void buffer_image_step(Player& player) {
    Queue& queue = player.any_queue();
    Context& context = *queue.context;
    const Buffer& source = player.any_buffer(context, Need::Parent);
    const Buffer& target = player.any_buffer(context, Need::Writable);
    if (!context.has_images || source.storage == target.storage) {
        return;
    }
    cl_image_desc shape{};
    shape.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER;
    shape.image_width = pixels;
    shape.buffer = source.handle;
    cl_mem image = created(player.cl.clCreateImage, context.handle, CL_MEM_READ_ONLY, &four_bytes,
                           &shape, nullptr);
    cl_kernel kernel = player.new_kernel(context, Origin::Images, "sample_line");
    set_arguments(player.cl, kernel, image, target.handle);
    for (int turn = 0; turn < 2; ++turn) {
        launch_some(player, queue);
        launch_as_set(player, queue, kernel,
                      fmt::format("sample_line(image of {}, {})", source.name, target.name),
                      {source.use(false), target.use(true)});
    }
    player.order.await(target.use(true)); // PoCL 3 does not keep such an image for its launches.
    player.order.open_all_gates();
    must(player.cl.clReleaseKernel(kernel));
    must(player.cl.clReleaseMemObject(image));
}

} // namespace

std::vector<StepKind> image_steps() {
    return {{"image", image_step, 2, false}, {"image of a buffer", buffer_image_step, 1, false}};
}

} // namespace layer_test
