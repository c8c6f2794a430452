using AMDGPU

function fill_kernel!(out, value, n, stride)
    i = (Int64(workgroupIdx().x) - 1) * $block + workitemIdx().x
    while i <= n
        @inbounds out[i] = value
        i += stride
    end
    return
end

function launch_fill!(out, value, n = $elements)
    @roc groupsize=$block gridsize=$columns fill_kernel!(out, value, n, $columns * $block)
end
